/* The intervals in which tracing was off, as a trace tells of them: its gaps, and one note. */
#pragma once

#include "record/core/toggles.h"
#include "trace/writer.h"

/* Later intervals share one gap in the trace, all but the last, so that its size has a bound. */
#define INTERVALS_LISTED 64

/* What one trace has been told so far. All zero is nothing. */
struct disabled_intervals {
	size_t toggles;
	uint64_t off_ns; /* in the intervals that have ended */
	uint32_t note; /* its number, or 0 */
	uint32_t gaps[INTERVALS_LISTED + 2]; /* likewise */
	struct trace_gap joined;
};

/* Brings the trace up to date with the first count toggles. */
void disabled_intervals_write(struct disabled_intervals *told, struct trace_writer *writer,
			      const struct toggles *toggles, size_t count);
