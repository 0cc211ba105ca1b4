/* Counts and times for each routine or group of routines, and for each thread. */
#pragma once

#include "analysis/grouping.h"
#include "analysis/selection.h"

/* Over the calls that are counted. A call that was suspended gives its first stretch. */
struct spread {
	uint64_t sum, min, max;
};

struct tally {
	uint64_t calls;
	uint64_t total; /* calls nested within one routine or group count once */
	uint64_t self;
	struct spread total_spread, self_spread;
};

struct profile {
	struct tally *routines; /* as in selection.names, or as the grouping's groups */
	struct tally *threads; /* as in selection.threads: total is first to last event, self is
				  time in calls */
	uint64_t calls;
	uint64_t time; /* the sum of all self times */
};

/* The grouping may be NULL. Without with_extremes, which costs time, every min and max is 0. */
void profile_init(struct profile *profile, const struct selection *selection,
		  const struct grouping *grouping, bool with_extremes);
void profile_deinit(struct profile *profile);
