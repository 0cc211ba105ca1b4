/*
 * Estimates what tracing each site costs a program. It reads all of a trace, whatever is selected.
 */
#pragma once

#include "trace/trace.h"

struct site_estimate {
	uint64_t calls;
	uint64_t first_visits; /* one for each process that came this way */
	uint64_t time; /* compensated, summed over all calls, nested ones too */
};

/* Times are nanoseconds, and leave out preemption. */
struct estimate {
	struct site_estimate *sites;
	uint64_t own_time; /* in traced calls, compensated, over all threads */
	uint64_t own_error; /* how much of own_time may be the tracer's; at most half */
	double call_cost[HOOK_STYLES]; /* with a call's share of the tracer's other pauses */
	double first_visit_cost;
};

/* Fails if the trace does not say what its hooks cost. Needs deinit either way. */
bool estimate_init(struct estimate *estimate, struct trace *trace);
void estimate_deinit(struct estimate *estimate);
