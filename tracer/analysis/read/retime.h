/*
 * Puts one thread's events on another clock: one that stands still while the tracer works, or while
 * the thread is off the CPU. Time never runs backwards, so no duration is negative and sums add up.
 */
#pragma once

#include "trace/event.h"
#include "trace/trace.h"

/* A batch may grow by this many events. */
#define RETIME_SLACK 2

/* All zero changes nothing. */
struct clock_choice {
	double hook_share; /* of the hooks' measured cost to take out: 1, but to try the error */
	bool compensates, cpu_only;
};

struct retimer {
	const struct trace *trace;
	struct clock_choice choice;
	const struct trace_cost *costs[HOOK_STYLES];
	size_t cost_sample; /* in the trace's */
	size_t cost_samples_end; /* of those of the thread's part */
	uint32_t halves[HOOK_STYLES][2]; /* picoseconds of a hook: outside its call, and inside */
	uint64_t most_debt;
	VECTOR(uint8_t) styles; /* of the open calls, above a 0; 0 if no hook will end one */
	uint64_t raw, time; /* of the last entry or exit, on each clock */
	uint64_t debt; /* picoseconds that are yet to be taken out */
	uint64_t paused; /* since then */
	uint64_t waits[PAUSE_KINDS], last_wait_end;
};

void retimer_init(struct retimer *retimer, const struct trace *trace, uint32_t thread,
		  const struct clock_choice *choice);
void retimer_deinit(struct retimer *retimer);

/* Returns how many events it has put out. Pauses that are taken out are not among them. */
size_t retime(struct retimer *retimer, const struct event *events, size_t count,
	      struct event *output);

/* How far the cost that a hook is taken to have may be off, as a share of it; 0 if none is known.
 */
double calibration_error(const struct trace *trace);
