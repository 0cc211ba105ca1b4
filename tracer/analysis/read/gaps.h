/* The time that a trace's gaps take, for a reader that goes through it in order. */
#pragma once

#include "trace/trace.h"

struct gap_time {
	uint64_t off; /* tracing was off */
	uint64_t ended; /* the recording had ended early */
};

struct gaps {
	VECTOR(struct trace_gap) sorted; /* by start; they borrow from the trace */
	size_t next;
	struct gap_time taken;
};

void gaps_init(struct gaps *gaps, const struct trace *trace);
void gaps_deinit(struct gaps *gaps);

/*
 * How much of a span lies in gaps; that is added to what has been taken. Spans must come in order.
 * It is not known where joined gaps lay, so they take the first spans that they can.
 */
uint64_t gaps_take(struct gaps *gaps, uint64_t from, uint64_t until);

/* A word for machines, and a phrase for people that completes "ended early ...". */
const char *gap_key(enum gap_cause cause);
const char *gap_phrase(enum gap_cause cause);

/* A gap that cut the trace at a point that neither the program nor a filter chose, or NULL. */
const struct trace_gap *gap_that_cut(const struct trace *trace);
