/* What a running recording's functions have done in each refresh interval, for `ftr top`. */
#pragma once

#include "control/link.h"

enum monitor_order {
	MONITOR_BY_SELF,
	MONITOR_BY_TOTAL,
	MONITOR_BY_CALLS,
	MONITOR_BY_NAME,
};

struct monitor_row {
	const char *name; /* demangled */
	uint64_t calls, self, total; /* nanoseconds, with those of calls that are still open */
	bool is_counted;
};

struct watched_function {
	char *name;
	struct function_figures so_far;
};

/* All zero but for the link to begin with. */
struct monitor {
	struct link link;
	VECTOR(struct watched_function) functions; /* by number */
	uint64_t ticks;

	/* The last interval. */
	uint64_t end, length; /* nanoseconds */
	enum tracing_state state;
	uint64_t threads;
	VECTOR(struct monitor_row) rows;
	uint64_t calls, time; /* of all rows; the time is the sum of their self times */
};

void monitor_deinit(struct monitor *monitor);

/* Ends an interval. The first call only starts the counting. False if no answer came. */
bool monitor_refresh(struct monitor *monitor);
void monitor_sort(struct monitor *monitor, enum monitor_order order);

/* For a count in the last interval. */
double monitor_per_second(const struct monitor *monitor, uint64_t count);

const char *monitor_state_name(const struct monitor *monitor);

/* One line on the last interval, which the caller frees. */
char *monitor_summary(const struct monitor *monitor);
