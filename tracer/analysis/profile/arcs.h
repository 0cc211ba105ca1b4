/*
 * The call graph, as a projection of the tree. An arc is the calls of one function by another, from
 * one location.
 */
#pragma once

#include "analysis/profile/metrics.h"
#include "analysis/read/runs.h"
#include "base/map.h"

/* No time counts twice in any of these, however the calls recurse. */
struct arc_figures {
	uint64_t calls;
	uint64_t within_callee, within_arc; /* those calls that were nested in another such */
	uint64_t samples; /* of sampled code, in all runs */
	uint64_t total; /* during which a call of this arc was open; arcs may overlap */
	uint64_t self;
	/* Without nested calls of the callee, so that a function's arcs add up to its total. */
	uint64_t of_callee;
	/* Without nested calls of the caller: its arcs and its self time add up to its total. */
	uint64_t of_caller;
	/* As of_callee, but a function's calls of itself count for the arc that led to them. */
	uint64_t of_chain;
};

struct arc {
	uint32_t caller; /* the function that is shown above the call, or 0 if none is */
	uint32_t callee;
	/* The first site that was seen at the location; 0 for sampled code, or with no finder. */
	uint32_t site;
	bool is_sampled; /* the arc has no calls, and only samples know of it */
	struct arc_figures figures;
};

/* With several runs, each figure is their median. */
struct arcs {
	VECTOR(struct arc) all;
	struct metrics functions; /* calls, self times and totals, as in a summary */
};

/*
 * A number that is the same for the sites of one location, and never 0. It is asked once for each
 * caller and site.
 */
typedef uint64_t location_finder(void *context, uint32_t caller, uint32_t site);

/*
 * With no finder, all the calls of one function by another are one arc. Fails if samples need a
 * tree that is too large. Needs deinit either way.
 */
bool arcs_init(struct arcs *arcs, const struct runs *runs, location_finder *find_location,
	       void *context);
void arcs_deinit(struct arcs *arcs);

#define AUTO_ARCS CLEANUP(arcs_deinit) struct arcs
