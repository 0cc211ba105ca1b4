/*
 * Where a site's calls are made from, by the binary, if that is still there and unchanged. A site
 * has only a return address, which for inlined calls and tail calls is that of some other call.
 */
#pragma once

#include "analysis/source/images.h"

/* All zero is unknown. Valid as long as the images. */
struct call_place {
	struct place place; /* the innermost: in an inlined function, if the call is in one */
	const struct scope *scope; /* the function that the place is in; or NULL */
	uint64_t module;
	uint64_t address; /* within the instruction that calls or jumps; or of an inlined call's
			     hook */
};

/* The caller, which may be NULL, is the function above the call. Only tail calls need it. */
struct call_place call_place_of(struct images *images, uint32_t site,
				const struct trace_function *caller);
