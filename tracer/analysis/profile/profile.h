/*
 * Reads a selection into calling-context trees, one for each run, with the samples applied.
 *
 * A projection is a function that adds such a tree to rows of its own: functions, call sites,
 * threads. All figures are sums over time, so a projection can take the tree in pieces, and memory
 * stays constant however many paths there are. Only samples need the whole tree at once.
 */
#pragma once

#include "analysis/profile/attribution.h"

struct profile_request {
	bool with_waits; /* fills METRIC_ON_CPU, METRIC_BLOCKED and METRIC_PREEMPTED */
	bool with_inlined; /* fills METRIC_INLINED_CALLS */
	struct sample_request samples;
	bool by_site; /* projections get trees whose keys are sites, which can be vast */
	bool needs_whole; /* profile_whole will be called, and projections get whole trees */
};

struct profile;

/* The runs must outlive it. Fails if it needs a tree that is out of all proportion to the file. */
struct profile *profile_create(const struct runs *runs, const struct profile_request *request);
void profile_destroy(struct profile *profile);

static inline void profile_destroy_pointee(struct profile **profile)
{
	profile_destroy(*profile);
}

#define AUTO_PROFILE CLEANUP(profile_destroy_pointee) struct profile

/* The tree of all runs together, by function. The caller may change its metrics. */
struct tree *profile_whole(struct profile *profile);

/* Returns false to stop the reading. */
typedef bool projection(void *context, const struct tree *tree, struct metrics *rows);

/* The runs must be read in order, from the first. False if the projection stopped it. */
bool profile_project(struct profile *profile, const struct run *run, projection *project,
		     void *context, struct metrics *rows);
