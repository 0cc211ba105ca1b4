/*
 * Each thread's calls and waits in time, as few enough spans to draw. Calls that are shorter than a
 * threshold are merged with their neighbours, and shorter waits are left out. The threshold rises
 * while the trace is read, so memory does not grow with the trace's length.
 */
#pragma once

#include "analysis/read/selection.h"

#define SPAN_LEVELS 1000
#define MAX_SPAN_MARKS 5000

struct span {
	uint64_t start, end;
	/* A call counts 1, or 0 if it was resumed. A merged span counts all the calls in it. */
	uint64_t calls;
	uint32_t thread; /* its index in selection.threads */
	uint32_t level; /* from 0 */
	uint32_t function; /* 0 if it is merged */
};

struct wait_span {
	uint64_t start, end;
	uint32_t thread;
	enum pause_kind kind;
	uint32_t function; /* the innermost that was open; or 0 */
};

struct span_mark {
	uint64_t time;
	uint32_t thread;
	char *text; /* safe to print */
};

struct spans {
	/* Each list is ordered by thread and then by end, so callees come before their caller. */
	VECTOR(struct span) calls;
	VECTOR(struct wait_span) waits;
	VECTOR(struct span_mark) marks; /* only the first MAX_SPAN_MARKS */
	uint64_t further_marks;
	uint64_t threshold; /* 0 if nothing is merged */
	uint64_t too_deep; /* calls beyond SPAN_LEVELS, which are left out */
};

/* Gives at most so many spans, and one more for each thread and each level. */
void spans_init(struct spans *spans, const struct selection *selection, size_t most);
void spans_deinit(struct spans *spans);
