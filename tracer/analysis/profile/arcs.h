/* Counts and times for each arc: the calls that one function made through one site. */
#pragma once

#include "analysis/read/selection.h"
#include "base/map.h"

/* No time counts twice in any of these, however the calls recurse. */
struct arc_figures {
	uint64_t calls;
	uint64_t total; /* during which a call of this arc was open; arcs may overlap */
	uint64_t self;
	/* Without nested calls of the callee, so that a function's arcs add up to its total. */
	uint64_t of_callee;
	/* Without nested calls of the caller: with its self time, its arcs add up likewise. */
	uint64_t of_caller;
	/* As of_callee, but a function's calls of itself count for the arc that led to them. */
	uint64_t of_chain;
};

struct arc {
	uint32_t caller; /* the function that is shown above the call, or 0 if none is */
	uint32_t site;
	struct arc_figures figures;
};

struct arcs {
	VECTOR(struct arc) all; /* 0 is blank; the rest are in order of first call */
	struct map numbers; /* by caller and site */
	const uint32_t *alike;
	size_t runs; /* that the figures are medians of; 1 if they are sums */
};

/*
 * Sums over all selected threads and runs. If alike is not NULL, it gives for each site the site to
 * count it as (never 0), so that the calls of one source line can be one arc. It is not copied.
 */
void arcs_init(struct arcs *arcs, const struct selection *selection, const uint32_t *alike);

/* The same with the median of the runs for each figure. An arc that a run lacks is 0 there. */
void arcs_init_medians(struct arcs *arcs, const struct selection *selection, const uint32_t *alike);

void arcs_deinit(struct arcs *arcs);

#define AUTO_ARCS CLEANUP(arcs_deinit) struct arcs
