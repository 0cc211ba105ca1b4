/* What the symbolizer tells stack repair of a site: one hook, reached from one caller. */
#pragma once

#include <ftr/protocol.h>
#include <stdbool.h>

enum site_role {
	ROLE_ENTER = 1, /* a __cyg hook, whose exit has a site of its own */
	ROLE_LEAVE,
	ROLE_STUBBED, /* an entry whose exit comes from its return stub */
};

/* A host is the machine function that holds some address, with its cold part; 0 if unknown. */
struct call_site {
	uint8_t role; /* 0 if the site makes no sense */
	uint8_t flags; /* enum ftr_site_flag */
	bool opens_host; /* every call of the host begins with a hook for this function */
	bool is_library_call, is_inlined;
	bool suspends; /* learned: a stack that began with such a call was left, and came back */
	uint32_t place; /* the same for all sites of one hook; from 1 */
	uint32_t function;
	uint32_t output; /* the site's number in the trace */
	/*
	 * The sites that stand for the entry hooks that the host and the caller's host lack; or 0.
	 */
	uint32_t within, called_within;
	uint64_t host; /* of the hook */
	uint64_t caller_host;
	ftr_address caller; /* the function's return address, where known */
};
