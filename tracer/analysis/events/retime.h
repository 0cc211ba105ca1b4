/*
 * Puts one thread's events on another clock: one that stands still while the tracer works, or while
 * the thread is off the CPU. Time never runs backwards, so no duration is negative and sums add up.
 *
 * The clock also stands still in an untimed call, outside its timed callees. That time is its
 * host's, and passes at the host's next timed event.
 *
 * At a seam (see thread_reader.h) the clock forgets its fractions and debts, which come to a few
 * calls' hooks. So later times do not depend on earlier events, but for a shift.
 */
#pragma once

#include "analysis/statistics/estimates.h"
#include "trace/reader.h"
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
	uint64_t lag; /* the part of the elapsed time that its callers hold back */
	uint32_t site;
	uint32_t kind; /* its site's; but an untimed call has its host's function */
};

/* Picoseconds that a hook takes before its event's time, and after it. */
struct hook_cost {
	uint32_t before, after;
};

struct retimer {
	const struct trace *trace;
	struct clock_choice choice;
	/* The caller may set one of these, before the first event. Both are by function. */
	struct estimates *estimates;
	const struct correction *corrections;
	uint32_t max_depth; /* the caller may lower this; deeper calls are timed, but not put out */
	/* If the caller sets this, it moves on over the recorded times of the calls put out. */
	uint64_t *recorded_times;

	const struct trace_cost *costs[HOOK_STYLES];
	/* The cost samples of the thread's recording, and the one that is in force. */
	size_t cost_samples_start, cost_samples_end, cost_sample;
	struct hook_cost hook_costs[KIND_STYLE + 1][2]; /* by style: of an entry, then of an exit */
	uint64_t untimed_cost; /* of one such hook */
	uint64_t max_debt;
	struct sideband_reader samples;
	struct sample sample; /* the next; its time is UINT64_MAX if there is none */

	VECTOR(struct retimed_call) calls; /* those that are open, above one for the thread */
	uint32_t left; /* the kind of the call that the last event ended; or 0 */
	uint64_t raw, time; /* the last entry or exit, on the recorded and the new clock */
	uint64_t elapsed; /* that time, with all that is held back since the calls are untimed */
	uint64_t ahead; /* picoseconds by which it was rounded up */
	uint64_t debt; /* picoseconds of earlier hooks that are yet to be taken out */
	uint64_t hooks; /* picoseconds of hooks since the last timed event */
	uint64_t doubt; /* picoseconds since then that are in doubt for another reason */
	uint64_t paused; /* the tracer's pauses since the last entry or exit */
	uint64_t waits[PAUSE_KINDS], last_wait_end;
	bool has_put_waits; /* the caller may clear this */
};

void retimer_init(struct retimer *retimer, struct trace *trace, uint32_t thread,
		  const struct clock_choice *choice);
void retimer_deinit(struct retimer *retimer);

/* Nanoseconds that the hooks of one call take at present: inside the call, or around it. */
static inline double retimer_call_cost(const struct retimer *retimer, uint64_t style, bool inside)
{
	return retimer->hook_costs[style][inside].before * 2 / 1000.0;
}

/*
 * Returns how many events it has put out. The pauses that it takes out are not among them. While it
 * gathers estimates, it puts out no entry or exit.
 */
size_t retime(struct retimer *retimer, const struct event *events, size_t count,
	      struct event *output);

/* The time is that of the last event. It may put out RETIME_SLACK waits. */
size_t retimer_cross_seam(struct retimer *retimer, uint64_t time, struct event *output);

/*
 * These let the time that open calls hold back pass now, as if those calls ended. The first takes
 * each in turn, from the innermost, and returns the time of its end.
 */
uint64_t retimer_release(struct retimer *retimer, size_t call);
void retimer_end_releases(struct retimer *retimer);

/* ---- For starting in the middle of a thread ---- */

/*
 * A retimer that restarts counts from 0, and cannot know how much time the open calls hold back. So
 * the high bits of its times say which of those calls has released its time last.
 */
#define SHIFT_INDEX_BIT 54
#define LATEST_SHIFTED_TIME (1ULL << (SHIFT_INDEX_BIT - 1))

struct clock_shift {
	VECTOR(uint64_t) offsets; /* by those bits */
};

static inline uint64_t shifted(const struct clock_shift *shift, uint64_t time)
{
	return time + shift->offsets.items[time >> SHIFT_INDEX_BIT];
}

/* Whether all up to this recorded time has been accounted for. */
bool retimer_is_settled(const struct retimer *retimer, uint64_t time);

/* Goes on as if it had crossed a seam at this later time, with nothing to settle. */
void retimer_seek(struct retimer *retimer, uint64_t time);

/* After a seek. Unless the open calls may hold time, all has been released. */
void retimer_restart(struct retimer *retimer, const site_list *open, bool may_hold_time);

/*
 * Takes the clock and the open calls of one that restarted with these calls open, or that began the
 * thread. False, with nothing done, unless those are the calls that are open here.
 */
bool retimer_adopt(struct retimer *retimer, const struct retimer *other, const site_list *open,
		   struct clock_shift *shift);

/* The share by which the measured cost of a hook may be wrong; 0 if the trace has no such cost. */
double calibration_error(const struct trace *trace);
