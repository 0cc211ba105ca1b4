#include "analysis/read/retime.h"

#include <math.h>
#include <sys/param.h>

#include "base/error.h"

/*
 * The gap between two events can be shorter than their hooks' mean cost, by noise or by the time
 * unit. Dropping the excess would bias all times upwards, so it is carried over as a debt. The debt
 * is limited, or it would eat unrelated work.
 */
#define MAX_DEBT_IN_CALLS 8
/*
 * A probe cannot feel the program's own caches and branches, however many samples there are, and
 * a CPU can hide up to half of a hook behind the work around it.
 */
#define LEAST_ERROR 0.5

static void set_halves(struct retimer *retimer, double scale)
{
	for (int style = 0; style < HOOK_STYLES; style++) {
		const struct trace_cost *cost = retimer->costs[style];
		double share = retimer->choice.hook_share * scale;
		double whole = cost ? MIN((double)cost->whole * share, INT32_MAX) : 0;
		double inside = cost ? MIN((double)cost->inside * share, whole) : 0;

		retimer->halves[style][0] = (uint32_t)((whole - inside) / 2);
		retimer->halves[style][1] = (uint32_t)(inside / 2);
		retimer->max_debt = MAX(retimer->max_debt, (uint64_t)whole * MAX_DEBT_IN_CALLS);
	}
}

void retimer_init(struct retimer *retimer, const struct trace *trace, uint32_t thread,
		  const struct clock_choice *choice)
{
	const struct trace_process *process = trace_thread_process(trace, thread);
	const uint64_t run = process->run, part = process->part;

	*retimer = (struct retimer){ .trace = trace,
				     .choice = *choice,
				     .cost_samples_end = trace->cost_samples.count };
	if (part) {
		retimer->cost_samples_end =
			MIN(process->cost_samples_end, trace->cost_samples.count);
		retimer->cost_sample = MIN(process->cost_samples_after, retimer->cost_samples_end);
	}
	for (size_t i = 1; choice->compensates && i < trace->costs.count; i++)
		if (trace->costs.items[i].run == run && trace->costs.items[i].part == part &&
		    trace->costs.items[i].style)
			retimer->costs[trace->costs.items[i].style] = &trace->costs.items[i];
	set_halves(retimer, 1);
}

static bool has_next_cost_sample(const struct retimer *retimer, uint64_t time)
{
	return retimer->choice.compensates &&
	       retimer->cost_sample + 1 < retimer->cost_samples_end &&
	       retimer->trace->cost_samples.items[retimer->cost_sample + 1].time <= time;
}

/* All styles are taken to speed up and slow down together. */
static void follow_cost_samples(struct retimer *retimer, uint64_t time)
{
	const struct trace_cost_sample *cost_sample = retimer->trace->cost_samples.items;
	const size_t count = retimer->cost_samples_end;

	if (!has_next_cost_sample(retimer, time))
		return;
	for (size_t left = count - retimer->cost_sample; left > 1; left -= left / 2)
		retimer->cost_sample +=
			cost_sample[retimer->cost_sample + left / 2].time <= time ? left / 2 : 0;
	cost_sample += retimer->cost_sample;

	const struct trace_cost *usual = retimer->costs[cost_sample->style];

	set_halves(retimer, usual && usual->whole && cost_sample->whole ?
				    (double)cost_sample->whole / (double)usual->whole :
				    1);
}

/* Counts the first event, and those after it that come before the next cost sample. */
static size_t count_at_this_cost(const struct retimer *retimer, const struct event *events,
				 size_t count)
{
	size_t last = 0;

	if (!has_next_cost_sample(retimer, events[count - 1].time))
		return count;
	for (size_t left = count; left > 1; left -= left / 2)
		last += has_next_cost_sample(retimer, events[last + left / 2].time) ? 0 : left / 2;
	return last + 1;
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

/* One event holds four seconds at most, so a longer wait goes out in pieces. */
static struct event *settle_early(struct retimer *retimer, struct event *output)
{
	uint64_t gap = retimer->last_wait_end - retimer->raw;

	output = settle_pauses(retimer, &gap, output);
	retimer->raw = retimer->last_wait_end;
	retimer->time += gap;
	return output;
}

static struct event *pass_pause(struct retimer *retimer, const struct event *pause,
				struct event *output)
{
	enum pause_kind kind = event_pause_kind(pause);

	if (retimer->waits[kind] + pause->paused > UINT32_MAX)
		output = settle_early(retimer, output);
	if (!take_pause(retimer, pause))
		*output++ = event_pause(kind, retimer->time, pause->paused);
	return output;
}

/* Takes entries and exits, with no branch between the two, and returns how many it took. */
static size_t take_calls(struct retimer *retimer, const struct event *events, size_t count,
			 struct event *output)
{
	const struct trace_site *sites = retimer->trace->sites.items;
	const uint64_t max_debt = retimer->max_debt;
	uint8_t *top = &vector_last(&retimer->styles);
	uint64_t raw = retimer->raw, time = retimer->time, debt = retimer->debt;
	size_t i = 0;

	for (; i < count && likely(!(events[i].flags & EVENT_PAUSE)); i++) {
		const struct event event = events[i];
		const struct trace_site *site = &sites[event.site];
		const size_t leaving = event.site == 0;
		/* Site 0 has no style. No hook ran for a resumed entry, or for an inferred exit. */
		const size_t style = (site->style | (*top & -leaving)) *
				     !(event.flags & (EVENT_RESUMED | EVENT_INFERRED));
		const uint32_t *halves = retimer->halves[style];
		const uint64_t gap = event.time - raw, owed = debt + halves[leaving],
			       paid = MIN(gap, owed / 1000);

		/* One stub ends a chain of tail calls, and it runs before the innermost exit. */
		if (unlikely(site->flags & SITE_TAIL && site->style != HOOK_CYG))
			*top = 0;
		top[1] = (uint8_t)site->style;
		top += 1 - 2 * (ptrdiff_t)leaving;
		debt = MIN(owed - paid * 1000, max_debt) + halves[!leaving];
		raw = event.time;
		time += gap - paid;
		output[i].time = time;
		output[i].plain_site = event.plain_site;
	}
	retimer->styles.count = (size_t)(top - retimer->styles.items) + 1;
	retimer->raw = raw;
	retimer->time = time;
	retimer->debt = debt;
	return i;
}

static struct event take_mark(struct retimer *retimer, struct event mark)
{
	uint64_t gap = mark.time - MIN(mark.time, retimer->raw);
	uint64_t paid = MIN(gap, retimer->debt / 1000);

	retimer->debt -= paid * 1000;
	retimer->raw = mark.time;
	mark.time = retimer->time += gap - paid;
	return mark;
}

/* The two clocks agree at the first event, so the part of its hook before that is no debt. */
static void begin(struct retimer *retimer, const struct event *first)
{
	follow_cost_samples(retimer, first->time);
	vector_push(&retimer->styles, 0);
	retimer->raw = retimer->time = first->time;
	if (first->flags & EVENT_PAUSE)
		retimer->raw = retimer->time -= MIN(first->paused, first->time);
	else if (!(first->flags & EVENT_RESUMED))
		retimer->raw -=
			retimer->halves[retimer->trace->sites.items[first->site].style][0] / 1000;
}

size_t retime(struct retimer *retimer, const struct event *events, size_t count,
	      struct event *output)
{
	struct event *end = output;

	if (!count)
		return 0;
	if (!retimer->styles.count)
		begin(retimer, events);
	vector_reserve(&retimer->styles, count);
	for (size_t i = 0; i < count;) {
		if ((events[i].flags & (EVENT_PAUSE | EVENT_MARK)) == EVENT_PAUSE) {
			end = pass_pause(retimer, &events[i++], end);
			continue;
		}
		if (retimer->paused | retimer->waits[PAUSE_BLOCKED] |
		    retimer->waits[PAUSE_PREEMPTED]) {
			uint64_t gap = events[i].time - retimer->raw;

			end = settle_pauses(retimer, &gap, end);
			retimer->raw = events[i].time - gap;
		}
		if (events[i].flags & EVENT_MARK) {
			*end++ = take_mark(retimer, events[i++]);
			continue;
		}

		follow_cost_samples(retimer, events[i].time);

		size_t taken = take_calls(retimer, events + i,
					  count_at_this_cost(retimer, events + i, count - i), end);

		i += taken;
		end += taken;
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
