/*
 * Finds where a site's calls are made from, if the binary is still there and unchanged. A site has
 * only a return address, which for inlined calls and tail calls belongs to some other call.
 */
#pragma once

#include "analysis/source/images.h"

/* A location that is all zero is unknown. It is valid as long as the images are. */
struct call_location {
	struct source_location location; /* in the inlined function, if the call is made in one */
	const struct scope *scope; /* the function that the location is in; or NULL */
	uint64_t module;
	/*
	 * The address lies in the instruction that calls or jumps. For an inlined call it is that
	 * of the hook.
	 */
	uint64_t address;
};

/* The caller, which may be NULL, is the function above the call. Only tail calls need it. */
struct call_location call_location_of(struct images *images, uint32_t site,
				      const struct trace_function *caller);
