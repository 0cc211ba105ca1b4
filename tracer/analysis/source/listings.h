/* The listings of the functions with one name, or of the hottest functions. */
#pragma once

#include "analysis/source/listing.h"

struct listing_request {
	const char *
		function; /* NULL for the hottest: by samples if there are any, else by self time */
	uint64_t top; /* how many of those */
	const char *counter; /* NULL for the first that measures time, or else the first */
	source_map maps;
};

/* It must not move, or outlive the selection or the request. */
struct listings {
	VECTOR(struct listing) all; /* the hottest first */
	const struct trace_counter *counter; /* NULL if the trace has no samples */
	struct sample_count
		sampled; /* all of the counter's that are selected, wherever they fell */
	struct listing_inputs inputs;
};

/* Fails if there is nothing to list, or its file cannot be used. Needs deinit either way. */
bool listings_init(struct listings *listings, struct selection *selection,
		   const struct listing_request *request);
void listings_deinit(struct listings *listings);
