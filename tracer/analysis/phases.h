/* Where a run's wall time went. The four parts add up to it. */
#pragma once

#include "analysis/selection.h"

struct phases {
	uint64_t wall;
	uint64_t before; /* the first traced call */
	uint64_t inside; /* some thread was in a traced call */
	uint64_t between;
	uint64_t after; /* the last */
};

struct phases phases_of(const struct selection *selection);
