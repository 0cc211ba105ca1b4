/* Splits the wall time of all runs into phases, which add up to it. */
#pragma once

#include "analysis/read/gaps.h"
#include "analysis/read/selection.h"

struct phases {
	uint64_t wall;
	uint64_t before; /* before the first traced call */
	/* Each run began with a call in its own program, and nothing was filtered. */
	bool before_is_loading;
	uint64_t inside; /* some thread was in a traced call */
	uint64_t between;
	uint64_t after; /* after the last traced call */
	struct gap_time gaps; /* these are no part of before, between or after */
	uint64_t on_cpu, blocked, preempted; /* within calls, summed over threads */
};

struct phases phases_of(const struct selection *selection);
