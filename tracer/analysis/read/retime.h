/*
 * Puts one thread's events on another clock: one that stands still while the tracer works, or while
 * the thread is off the CPU. Time never runs backwards, so no duration is negative and sums add up.
 */
#pragma once

#include "trace/event.h"
#include "trace/trace.h"

/* A batch may grow by this many events. */
#define RETIME_SLACK 2

/* A choice that is all zero leaves the recorded clock as it is. */
struct clock_choice {
	/*
	 * This share of the hooks' measured cost is taken out. It is 1, except while errors are
	 * found.
	 */
	double hook_share;
	bool compensates, cpu_only;
};

struct retimer {
	const struct trace *trace;
	struct clock_choice choice;
	const struct trace_cost *costs[HOOK_STYLES];
	size_t cost_sample; /* the trace's cost sample that is in force */
	size_t cost_samples_end; /* where the cost samples of the thread's recording end */
	/*
	 * Each is the cost of one hook in picoseconds: the part outside its call, then the part
	 * inside.
	 */
	uint32_t halves[HOOK_STYLES][2];
	uint64_t max_debt;
	/*
	 * These are the hook styles of the open calls, above a 0. A call that no hook will end has
	 * 0 too.
	 */
	VECTOR(uint8_t) styles;
	uint64_t raw, time; /* the last entry or exit, on the recorded and the new clock */
	uint64_t debt; /* picoseconds that are yet to be taken out */
	uint64_t paused; /* the tracer's pauses since that event */
	uint64_t waits[PAUSE_KINDS], last_wait_end;
};

void retimer_init(struct retimer *retimer, const struct trace *trace, uint32_t thread,
		  const struct clock_choice *choice);
void retimer_deinit(struct retimer *retimer);

/* Nanoseconds that the hooks of one call take at present: inside the call, or around it. */
static inline double retimer_call_cost(const struct retimer *retimer, uint64_t style, bool inside)
{
	return retimer->halves[style][inside] * 2 / 1000.0;
}

/* Returns how many events it has put out. The pauses that it takes out are not among them. */
size_t retime(struct retimer *retimer, const struct event *events, size_t count,
	      struct event *output);

/* The share by which the measured cost of a hook may be wrong; 0 if the trace has no such cost. */
double calibration_error(const struct trace *trace);
