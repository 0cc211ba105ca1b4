/*
 * The output of --ring, a flight recorder. It holds the latest blocks in memory, and saves them as
 * a snapshot at a trigger, a crash or a request. The last snapshot goes to the destination, and the
 * others go beside it.
 */
#pragma once

#include "record/output/output.h"
#include "record/symbolize/actions.h"

struct ring_settings {
	uint64_t size;
	uint32_t max_snapshots; /* of triggers, crashes and the program; 0 for the default limits */
	bool has_samples;
};

/* It takes over the snapshot triggers of the actions. */
struct output *ring_output_create(struct output base, struct ring_settings settings,
				  struct actions *actions);
