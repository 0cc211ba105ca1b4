#include "analysis/retime.h"

#include <math.h>
#include <sys/param.h>

#include "base/error.h"

/*
 * A gap can be shorter than its hooks' mean cost, by noise or by the time unit. Dropping the rest
 * would bias all times upwards, so it is owed; but not for long, or it would eat unrelated work.
 */
#define MOST_DEBT_IN_CALLS 8
/* A probe cannot feel the program's own caches and branches, however many samples there are. */
#define LEAST_ERROR 0.2

void retimer_init(struct retimer *retimer, const struct trace *trace, uint32_t thread,
		  const struct clock_choice *choice)
{
	uint64_t run = trace_thread_process(trace, thread)->run;

	*retimer = (struct retimer){ .trace = trace, .choice = *choice };
	vector_each(cost, &trace->costs) {
		if (cost->run != run || !cost->style || !choice->compensates)
			continue;

		double whole = (double)MIN(cost->whole, INT32_MAX) * choice->hook_share;
		double inside = MIN((double)cost->inside * choice->hook_share, whole);

		retimer->halves[cost->style] =
			(struct hook_halves){ (uint32_t)(inside / 2),
					      (uint32_t)((whole - inside) / 2) };
		retimer->most_debt = MAX(retimer->most_debt, (uint64_t)whole * MOST_DEBT_IN_CALLS);
	}
}

void retimer_deinit(struct retimer *retimer)
{
	vector_deinit(&retimer->styles);
}

/* Waits are held until the next entry or exit, since they may turn out to lie within a pause. */
static bool take_pause(struct retimer *retimer, const struct event *event)
{
	enum pause_kind kind = event_pause_kind(event);

	if (kind == PAUSE_BLOCKED || kind == PAUSE_PREEMPTED) {
		retimer->waits[kind] += event->paused;
		retimer->last_wait_end = event->time;
		return true;
	}
	if (!retimer->choice.compensates)
		return false;

	uint64_t overlap =
		retimer->last_wait_end + event->paused >= event->time ? event->paused : 0;

	for (kind = PAUSE_BLOCKED; kind <= PAUSE_PREEMPTED; kind++) {
		uint64_t part = MIN(overlap, retimer->waits[kind]);

		retimer->waits[kind] -= part;
		overlap -= part;
	}
	retimer->paused += event->paused;
	return true;
}

/* Takes the pauses out of the gap before an event, and puts out the waits that remain. */
static struct event *settle_pauses(struct retimer *retimer, uint64_t *gap, struct event *output)
{
	uint64_t time = retimer->time, left = *gap -= MIN(*gap, retimer->paused);

	for (enum pause_kind kind = PAUSE_BLOCKED; kind <= PAUSE_PREEMPTED; kind++) {
		uint64_t wait = MIN(retimer->waits[kind], left);

		left -= wait;
		retimer->waits[kind] = 0;
		if (retimer->choice.cpu_only)
			*gap -= wait;
		else if (wait)
			*output++ = event_pause(kind, time += wait, wait);
	}
	retimer->paused = 0;
	*gap -= time - retimer->time;
	retimer->time = time;
	return output;
}

static struct hook_halves halves_of(struct retimer *retimer, const struct event *event)
{
	if (!event->site) {
		uint8_t style = retimer->styles.items[--retimer->styles.count];
		struct hook_halves halves =
			retimer->halves[event->flags & EVENT_INFERRED ? 0 : style];

		return (struct hook_halves){ halves.outside, halves.inside };
	}

	const struct trace_site *site = &retimer->trace->sites.items[event->site];
	/* One stub ends a chain of tail calls. */
	bool shares_exit = site->flags & SITE_TAIL && site->style != HOOK_CYG;

	vector_push(&retimer->styles, shares_exit ? 0 : (uint8_t)site->style);
	return retimer->halves[event->flags & EVENT_RESUMED ? 0 : site->style];
}

size_t retime(struct retimer *retimer, const struct event *events, size_t count,
	      struct event *output)
{
	struct event *end = output;

	if (!retimer->begun && count)
		retimer->raw = retimer->time = events->time;
	retimer->begun |= count != 0;
	for (const struct event *event = events; event < events + count; event++) {
		if (unlikely(event->flags & EVENT_PAUSE)) {
			if (!take_pause(retimer, event))
				*end++ = event_pause(event_pause_kind(event), retimer->time,
						     event->paused);
			continue;
		}

		/* For an exit these are swapped, so that outside always comes before the clock. */
		struct hook_halves halves = halves_of(retimer, event);
		uint64_t gap = event->time - retimer->raw;

		if (unlikely(retimer->paused | retimer->waits[PAUSE_BLOCKED] |
			     retimer->waits[PAUSE_PREEMPTED]))
			end = settle_pauses(retimer, &gap, end);

		uint64_t owed = retimer->debt + halves.outside, paid = MIN(gap, owed / 1000);

		retimer->debt = MIN(owed - paid * 1000, retimer->most_debt) + halves.inside;
		retimer->raw = event->time;
		*end = *event;
		end++->time = retimer->time += gap - paid;
	}
	return (size_t)(end - output);
}

double calibration_error(const struct trace *trace)
{
	double error = 0;

	vector_each(cost, &trace->costs)
		if (cost->whole && cost->samples)
			error = MAX(error, LEAST_ERROR + (double)cost->deviation /
								 (double)cost->whole /
								 sqrt((double)cost->samples));
	return MIN(error, 1);
}
