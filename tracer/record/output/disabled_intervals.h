/* The stretches in which tracing was off, as a trace tells of them: its gaps, and one note. */
#pragma once

#include "trace/writer.h"

struct recording;

/* Later stretches share one gap in the trace, all but the last, so that its size has a bound. */
#define STRETCHES_LISTED 64

/* What one trace has been told. All zero is nothing. */
struct stretches {
	size_t turns;
	uint64_t off_ns; /* in the whole stretches among those */
	uint32_t note; /* its number, or 0 */
	uint32_t gaps[STRETCHES_LISTED + 2]; /* likewise */
	struct trace_gap joined;
};

/* Brings the recording's own trace up to date. A ring has none. */
void stretches_write(struct recording *recording);

/* Tells a snapshot of those that had begun by its end, in nanoseconds. */
void stretches_write_until(struct recording *recording, struct trace_writer *file, uint64_t until);
