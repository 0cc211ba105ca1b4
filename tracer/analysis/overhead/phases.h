/* Where the wall time of all runs went. The parts add up to it. */
#pragma once

#include "analysis/read/gaps.h"
#include "analysis/read/selection.h"

struct phases {
	uint64_t wall;
	uint64_t before; /* the first traced call */
	bool before_is_loading; /* each run began with a call in its program, and nothing was
				   filtered */
	uint64_t inside; /* some thread was in a traced call */
	uint64_t between;
	uint64_t after; /* the last */
	struct gap_time gaps; /* no part of before, between or after */
	uint64_t on_cpu, blocked, preempted; /* within calls, summed over threads */
};

struct phases phases_of(const struct selection *selection);
