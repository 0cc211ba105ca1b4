/*
 * Whole calls, one at a time. In a trace, each resumption of a coroutine is a call. Joined, they
 * are one that lasts from the first entry to the return, and has the self time of them all.
 */
#pragma once

#include "analysis/read/calls.h"

/* The reader has the thread, and the callers at the call's end. */
typedef void call_visitor(void *context, const struct call_reader *reader, const struct call *call);

/*
 * Visits each call that begins among the selected ones; or, joined, only those of coroutines. One
 * that has not returned ends with its thread's last call.
 */
void visit_whole_calls(const struct selection *selection, bool of_coroutines, call_visitor *visit,
		       void *context);
