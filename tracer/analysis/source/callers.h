/* A function's direct callers and callees, by the place of the call. */
#pragma once

#include "analysis/profile/arcs.h"
#include "analysis/source/images.h"

struct neighbour {
	uint32_t subject; /* the function that was asked about */
	bool is_callee;
	uint32_t function; /* 0 for calls with no shown caller */
	uint64_t calls;
	uint64_t time; /* without nested calls of the subject, so that the rows add up */
	uint64_t with_nested; /* rows may overlap in this */
	uint64_t self; /* the callee's */

	/* Where the calls are made; whatever is not known is 0. */
	struct place place;
	uint64_t module, address;
	uint64_t flags; /* of the site */
	bool is_pooled; /* several sites of recursion, which an aggregate times together */
};

/* With several runs, each figure is their median. */
struct neighbours {
	VECTOR(struct neighbour) all; /* in order of first call */
	size_t runs;
	struct images images;
};

/* The wanted are by function. Without by_place, a function has one row, and no place. */
void neighbours_init(struct neighbours *neighbours, const struct selection *selection,
		     const bool *wanted, bool by_place);
void neighbours_deinit(struct neighbours *neighbours);
