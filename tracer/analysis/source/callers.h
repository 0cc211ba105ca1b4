/* A function's direct callers and callees, by the location of the call. */
#pragma once

#include "analysis/profile/arcs.h"
#include "analysis/source/images.h"

/* Where calls are made. Whatever is not known is 0. */
struct call_origin {
	struct source_location location;
	uint64_t module, address; /* only if the location is not known */
	uint64_t flags; /* of the site */
	bool is_pooled; /* several sites of recursion, which an aggregate times together */
};

/* An arc, as one of its two functions sees it. */
struct call_edge {
	uint32_t subject; /* the function that was asked about */
	bool is_callee;
	uint32_t function; /* 0 for calls with no shown caller */
	bool is_sampled; /* it has no calls, and only samples know of it */
	uint64_t calls;
	uint64_t time; /* without nested calls of the subject, so that the edges add up */
	uint64_t with_nested; /* edges may overlap in this */
	struct call_origin origin;
};

/* With several runs, each figure is their median. */
struct call_edges {
	VECTOR(struct call_edge) all;
	struct arcs arcs; /* with the figures of each function */
	size_t runs;
	struct images images;
};

/*
 * The wanted are by function. Without by_location, two functions have one edge, with no origin.
 * Fails as arcs_init does, and needs deinit either way.
 */
bool call_edges_init(struct call_edges *edges, const struct selection *selection,
		     const bool *wanted, bool by_location);
void call_edges_deinit(struct call_edges *edges);
