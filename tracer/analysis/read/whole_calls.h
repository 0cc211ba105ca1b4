/*
 * Whole calls, one at a time. In a trace, each resumption of a coroutine is a call. Joined, they
 * are one that lasts from the first entry to the return, and has the self time of them all.
 */
#pragma once

#include "analysis/read/calls.h"

struct call_place {
	uint32_t thread;
	const struct call *callers; /* at the call's end, outermost first */
	size_t caller_count;
	struct cursor entry_items, exit_items;
};

typedef void call_visitor(void *context, const struct call_place *place, const struct call *call);

/*
 * Visits each whole call of a coroutine that has a selected part. Its self time is that of those
 * parts. One that has not returned ends with its thread's last call.
 */
void visit_coroutines(const struct selection *selection, call_visitor *visit, void *context);

/* Visits each selected call as it is, resumed ones too. The flags are a call_reader's. */
void visit_calls(const struct selection *selection, unsigned flags, call_visitor *visit,
		 void *context);
