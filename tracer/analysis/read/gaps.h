/* The time in which nothing was recorded, for a reader that goes through a trace in order. */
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
 * Returns how much of a span lies in gaps, and adds that to the time taken. Spans must come in
 * order. The trace does not say where joined gaps lay, so they take the first spans that they can.
 */
uint64_t gaps_take(struct gaps *gaps, uint64_t from, uint64_t until);

/* These give a word for machines, and a phrase for people that completes "ended early ...". */
const char *gap_key(enum gap_cause cause);
const char *gap_phrase(enum gap_cause cause);

/* The gap that cut the trace where neither the program nor a filter chose to; or NULL. */
const struct trace_gap *gap_that_cut(const struct trace *trace);
