/*
 * Puts one thread's events on another clock: one that stands still while the tracer works, or while
 * the thread is off the CPU. Time never runs backwards, so no duration is negative and sums add up.
 *
 * The clock also stands still in an untimed call, outside its timed callees. That time is its
 * host's, and passes at the host's next timed event.
 */
#pragma once

#include "analysis/statistics/estimates.h"
#include "trace/event.h"
#include "trace/samples.h"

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
	bool has_untimed; /* there are untimed calls, whose time must go to their hosts */
};

static inline bool clock_is_recorded(const struct clock_choice *choice)
{
	return !choice->compensates && !choice->cpu_only && !choice->has_untimed;
}

struct retimed_call {
	uint64_t held; /* its caller's, until it returns */
	uint32_t function; /* of the trace; for an untimed call, its host's */
	uint8_t style; /* of its hooks; 0 if no hook will end it */
	bool is_untimed;
};

struct retimer {
	const struct trace *trace;
	struct clock_choice choice;
	/* The caller may set one of these, before the first event. Both are by function. */
	struct estimates *estimates;
	const struct correction *corrections;

	const struct trace_cost *costs[HOOK_STYLES];
	size_t cost_sample; /* the trace's cost sample that is in force */
	size_t cost_samples_end; /* where the cost samples of the thread's recording end */
	/*
	 * Each is the cost of one hook in picoseconds: the part outside its call, then the part
	 * inside.
	 */
	uint32_t halves[HOOK_STYLES][2];
	uint64_t max_debt;
	struct sideband_reader samples;
	struct sample sample; /* the next; its time is UINT64_MAX if there is none */

	VECTOR(struct retimed_call) calls; /* those that are open, above one for the thread */
	bool has_left; /* the last event was an exit, whose call lies just above the open ones */
	uint64_t raw, time; /* the last entry or exit, on the recorded and the new clock */
	uint64_t ahead; /* picoseconds by which that time was rounded up */
	uint64_t debt; /* picoseconds that are yet to be taken out */
	uint64_t hooks; /* picoseconds of hooks since the last timed event */
	uint64_t doubt; /* picoseconds since then that are in doubt for another reason */
	uint64_t held; /* picoseconds that have yet to pass, since the call is untimed */
	uint64_t paused; /* the tracer's pauses since the last entry or exit */
	uint64_t waits[PAUSE_KINDS], last_wait_end;
	bool has_put_waits; /* in the last batch */
};

void retimer_init(struct retimer *retimer, struct trace *trace, uint32_t thread,
		  const struct clock_choice *choice);
void retimer_deinit(struct retimer *retimer);

/* It has no branch, since timed and untimed sites alternate unpredictably. */
static inline uint8_t hook_style_of(const struct trace_site *site)
{
	const uint64_t is_untimed = -(uint64_t) !!(site->flags & SITE_UNTIMED);

	return (uint8_t)((site->style & ~is_untimed) | (HOOK_UNTIMED & is_untimed));
}

/* Nanoseconds that the hooks of one call take at present: inside the call, or around it. */
static inline double retimer_call_cost(const struct retimer *retimer, uint64_t style, bool inside)
{
	return retimer->halves[style][inside] * 2 / 1000.0;
}

/* Sets the costs, by style, that the trace has for the thread. */
void find_costs(const struct trace *trace, uint32_t thread,
		const struct trace_cost *costs[HOOK_STYLES]);

/* Nanoseconds for which one sample usually held the thread up. */
static inline uint64_t interrupt_cost(const struct trace_cost *const costs[HOOK_STYLES])
{
	return costs[HOOK_INTERRUPT] ? costs[HOOK_INTERRUPT]->whole / 1000 : 0;
}

/* Returns how many events it has put out. The pauses that it takes out are not among them. */
size_t retime(struct retimer *retimer, const struct event *events, size_t count,
	      struct event *output);

/* The share by which the measured cost of a hook may be wrong; 0 if the trace has no such cost. */
double calibration_error(const struct trace *trace);
