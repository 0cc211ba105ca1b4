/* The listings of the functions with one name, or of the hottest functions. */
#pragma once

#include "analysis/source/listing.h"

struct listing_request {
	/*
	 * NULL asks for the hottest functions: by samples if there are any, and otherwise by self
	 * time.
	 */
	const char *function;
	uint64_t top; /* how many of the hottest */
	source_map maps;
};

static inline void listing_request_deinit(struct listing_request *request)
{
	vector_deinit(&request->maps);
}

/* The listings must not move, or outlive the selection or the request. */
struct listings {
	VECTOR(struct listing) all; /* the hottest first */
	const struct trace_counter *counter; /* NULL if the trace has no samples */
	/* These are all the selected samples of the counter, wherever they fell. */
	struct sample_count sampled;
	struct listing_inputs inputs;
};

/* Fails if there is nothing to list, or its file cannot be used. Needs deinit either way. */
bool listings_init(struct listings *listings, const struct selection *selection,
		   const struct listing_request *request);
void listings_deinit(struct listings *listings);
