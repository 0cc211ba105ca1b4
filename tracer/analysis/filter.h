/* Leaves calls out of one thread's events. What they call stays, and moves up. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "trace/event.h"

/* Zero but for the first two fields to begin with. */
struct filter {
	const bool *hidden; /* by site */
	uint32_t max_depth; /* among the calls that stay */
	uint32_t depth;
	VECTOR(bool) shown; /* for each open call */
};

void filter_deinit(struct filter *filter);

/* In place. Returns how many events are left. */
size_t filter_events(struct filter *filter, struct event *events, size_t count);
