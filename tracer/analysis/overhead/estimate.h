/* What tracing each function asks of a program, from all of a trace, whatever is selected. */
#pragma once

#include "trace/trace.h"

struct site_demand {
	uint64_t calls;
	uint64_t first_visits; /* one for each process that came this way */
	uint64_t time; /* compensated, summed over all calls, nested ones too */
};

/* Times are nanoseconds, and leave out preemption. */
struct demand {
	struct site_demand *sites;
	uint64_t own_time; /* in traced calls, compensated, over all threads */
	uint64_t own_error; /* how much of that may yet be the tracer's; at most half */
	double call_cost[HOOK_STYLES]; /* with a call's share of the tracer's other pauses */
	double first_visit_cost;
};

/* Fails if the trace does not say what its hooks cost. Needs deinit either way. */
bool demand_init(struct demand *demand, struct trace *trace);
void demand_deinit(struct demand *demand);
