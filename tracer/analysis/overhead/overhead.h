/* How much of the selected threads' time was the tracer's. Filters and ranges do not change it. */
#pragma once

#include "analysis/read/selection.h"

/* Sums over all runs. All zero if the trace does not say what its hooks cost. */
struct overhead {
	uint64_t span; /* from each thread's first event to its last, while tracing was on */
	uint64_t tracer; /* at most the span */
	uint64_t error; /* how far the tracer's time may be wrong */
	bool is_known;
	bool is_uncertain; /* the error is large beside the program's own time */
};

struct overhead overhead_of(const struct selection *selection);
