/* What can be sampled, and why the kernel may refuse to. */
#pragma once

#include "record/perf/rings.h"

#define DEFAULT_HZ 4000
/* The kernel's timers go no faster. */
#define MAX_HZ 100000
#define MAX_COUNTERS 4

struct counter_kind {
	const char *name; /* NULL ends the list */
	uint64_t config;
	uint32_t type;
	bool is_time;
	bool is_rare; /* so every occurrence is taken, unless a rate is asked for */
};

/* The first is the default. */
extern const struct counter_kind counter_kinds[];

/* Unless the CPU's clock was asked for, a recording samples it with the last two of these. */
enum counter_role {
	ROLE_ASKED,
	/* Gives no samples, but the records of threads and code while the others rest. */
	ROLE_BOOKKEEPING,
	ROLE_STEADY,
	/*
	 * Adds to the steady rate at times; see burst.h. It is an event of its own,
	 * because a new period would not reach the threads that have inherited the old one.
	 */
	ROLE_BURST,
};

struct counter {
	const struct counter_kind *kind;
	uint32_t hz; /* 0 for every occurrence */
	bool has_kernel; /* we may sample there too */
	bool is_faults; /* see COUNTER_IS_FAULTS */
	enum counter_role role;
	bool has_stacks; /* only the first may */
};

/* All zero is no sampling. Those that were asked for come first. */
struct counters {
	struct counter items[MAX_COUNTERS];
	size_t count;
	bool samples_blocked; /* threads that are blocked, too */
	bool bursts_late; /* a run begins at the steady rate */
	bool times_counted_calls; /* so samples are wanted even where few fall in hooks */
};

/* With an hz of 0, at the usual rate for its kind, or at the kernel's limit if that is lower. */
void counters_add(struct counters *counters, const struct counter_kind *kind, uint32_t hz);

/* Every page fault. If there is such a counter already, it serves. */
void counters_add_faults(struct counters *counters);

/* The samples that only apportion time, unless there are samples of time already. */
void counters_add_default(struct counters *counters);

/* Says what is missed, if the kernel may not be sampled. */
void counters_explain_limits(const struct counters *counters);

struct perf_event_attr counter_attributes(const struct counter *counter, bool at_exec);

/* Says which setting is behind the errno. The pid is a running process's, or else 0. */
void counter_explain_refusal(const struct counter *counter, int error, pid_t pid);
