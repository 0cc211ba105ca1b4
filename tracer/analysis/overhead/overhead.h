/* How much of the selected threads' time was the tracer's. Filters and ranges do not change it. */
#pragma once

#include "analysis/read/selection.h"

/* Sums over all runs. All zero if the trace does not say what its hooks cost. */
struct overhead {
	uint64_t span; /* from each thread's first event to its last, while tracing was on */
	uint64_t tracer; /* by the hooks' measured cost; at most the span */
	uint64_t error; /* how far that may be wrong */
	uint64_t on_cpu, preempted; /* parts of the span */
	uint64_t tracer_on_cpu; /* by the samples too, and with their own cost; at most on_cpu */
	bool is_known;
	bool is_uncertain; /* the error is large beside the program's own time */
};

struct overhead overhead_of(const struct selection *selection);
void overhead_add(struct overhead *sum, const struct overhead *more);
