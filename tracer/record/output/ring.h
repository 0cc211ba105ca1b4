/*
 * The output of --ring, a flight recorder. It holds the latest blocks in memory, and saves them as
 * a snapshot at a trigger, a crash or a request. The last snapshot goes to the destination, and the
 * others go beside it.
 */
#pragma once

#include "record/output/output.h"

/*
 * The limit on snapshots is for those of triggers, crashes and the program; 0 gives the defaults.
 * The output takes over the snapshot triggers of the filter's setup.
 */
struct output *ring_output_create(struct output base, uint64_t size, uint32_t max_snapshots,
				  struct filter_setup *setup);
