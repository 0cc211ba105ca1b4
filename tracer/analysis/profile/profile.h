/* Counts and times for each function or group of functions, and for each thread. */
#pragma once

#include "analysis/read/grouping.h"
#include "analysis/read/selection.h"

/* Over the calls that are counted. A call that was suspended gives its first stretch. */
struct spread {
	uint64_t sum, min, max;
};

struct off_cpu {
	uint64_t blocked, preempted;
};

struct tally {
	uint64_t calls;
	uint64_t total; /* calls nested within one function or group count once */
	uint64_t self;
	struct spread total_spread, self_spread;
	struct off_cpu total_waited, self_waited; /* only in a detailed profile, as is the next */
	uint64_t inlined; /* calls */
};

/* Adds one to the calls and to the spreads. */
void tally_count_call(struct tally *tally, uint64_t total, uint64_t self);

struct profile {
	struct tally *functions; /* as in selection.names, or as the grouping's groups */
	size_t count; /* of those */
	struct tally *threads; /* as in selection.threads: total is first to last event, self is
				  time in calls */
	uint64_t calls;
	uint64_t time; /* the sum of all self times */
};

/*
 * Not for an aggregate. The grouping may be NULL. Without with_extremes, which costs time, every
 * min and max is 0.
 */
void profile_init(struct profile *profile, const struct selection *selection,
		  const struct grouping *grouping, bool with_extremes);
void profile_deinit(struct profile *profile);
