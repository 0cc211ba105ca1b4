#include "analysis/read/retime.h"

#include <math.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/units.h"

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
/* A sample's interrupt seldom takes more than this many times its usual cost. */
#define LONGEST_INTERRUPT 4
/* After a slow path the program's caches are cold, which can cost it this long. */
#define DOUBT_AFTER_PAUSE_NS 1000

static void set_halves(struct retimer *retimer, double scale)
{
	for (int style = 0; style < HOOK_STYLES; style++) {
		if (style == HOOK_INTERRUPT)
			continue;

		const struct trace_cost *cost = retimer->costs[style];
		double share = retimer->choice.hook_share * scale;
		double whole = cost ? MIN((double)cost->whole * share, INT32_MAX) : 0;
		double inside = cost ? MIN((double)cost->inside * share, whole) : 0;

		retimer->halves[style][0] = (uint32_t)((whole - inside) / 2);
		retimer->halves[style][1] = (uint32_t)(inside / 2);
		retimer->max_debt = MAX(retimer->max_debt, (uint64_t)whole * MAX_DEBT_IN_CALLS);
	}
}

void find_costs(const struct trace *trace, uint32_t thread,
		const struct trace_cost *costs[HOOK_STYLES])
{
	const struct trace_process *process = trace_thread_process(trace, thread);

	vector_each(cost, &trace->costs)
		if (cost->run == process->run && cost->part == process->part && cost->style)
			costs[cost->style] = cost;
}

void retimer_init(struct retimer *retimer, struct trace *trace, uint32_t thread,
		  const struct clock_choice *choice)
{
	const struct trace_process *process = trace_thread_process(trace, thread);

	*retimer = (struct retimer){ .trace = trace,
				     .choice = *choice,
				     .cost_samples_end = trace->cost_samples.count };
	if (process->part) {
		retimer->cost_samples_end =
			MIN(process->cost_samples_end, trace->cost_samples.count);
		retimer->cost_sample = MIN(process->cost_samples_after, retimer->cost_samples_end);
	}
	if (choice->compensates)
		find_costs(trace, thread, retimer->costs);
	set_halves(retimer, 1);
	sideband_reader_init(&retimer->samples, trace, &trace->events.items[thread].samples);
}

static uint64_t next_cost_sample_time(const struct retimer *retimer)
{
	return retimer->choice.compensates && retimer->cost_sample + 1 < retimer->cost_samples_end ?
		       retimer->trace->cost_samples.items[retimer->cost_sample + 1].time :
		       UINT64_MAX;
}

/* All styles are taken to speed up and slow down together. */
static void follow_cost_samples(struct retimer *retimer, uint64_t time)
{
	const struct trace_cost_sample *cost_sample = retimer->trace->cost_samples.items;
	const size_t count = retimer->cost_samples_end;

	if (time < next_cost_sample_time(retimer) || time == UINT64_MAX)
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

/* Counts the first event, and those after it that come before the time. */
static size_t count_before(const struct event *events, size_t count, uint64_t time)
{
	size_t last = 0;

	if (events[count - 1].time < time)
		return count;
	for (size_t left = count; left > 1; left -= left / 2)
		last += events[last + left / 2].time < time ? left / 2 : 0;
	return last + 1;
}

void retimer_deinit(struct retimer *retimer)
{
	vector_deinit(&retimer->calls);
	sideband_reader_deinit(&retimer->samples);
}

static void fetch_sample(struct retimer *retimer, uint64_t from)
{
	const struct trace_counter *counters = retimer->trace->counters.items;

	while (retimer->choice.compensates &&
	       sample_take(&retimer->samples, from, &retimer->sample))
		if (counters[retimer->sample.counter].flags & COUNTER_IS_TIME &&
		    retimer->sample.time < UINT64_MAX)
			return;
	retimer->sample.time = UINT64_MAX;
}

/* A function's prologue runs before its entry's hook, and its epilogue may follow its exit's. */
static uint32_t owner_of_sample(const struct retimer *retimer, uint64_t function,
				uint32_t next_site)
{
	const struct retimed_call *top = &vector_last(&retimer->calls);

	return function && (function == retimer->trace->sites.items[next_site].function ||
			    (retimer->has_left && function == top[1].function)) ?
		       (uint32_t)function :
		       top->function;
}

/* Takes the samples up to a time, at which the site is entered. Their interrupts are pauses. */
static void take_samples(struct retimer *retimer, uint64_t time, uint32_t next_site)
{
	const struct trace *trace = retimer->trace;

	for (; retimer->sample.time <= MIN(time, UINT64_MAX - 1); fetch_sample(retimer, 0)) {
		const struct sample *sample = &retimer->sample;
		const struct trace_sampled_address *address =
			&trace->sampled_addresses.items[sample->sampled_address];
		const uint64_t cost = MIN(interrupt_cost(retimer->costs), sample->weight);
		const bool is_tracers = address->flags & ADDRESS_IN_TRACER;
		/* Such a short gap is mostly the interrupt, whatever that cost this time. */
		const uint64_t gap = time - MIN(time, retimer->raw);
		const bool is_short = gap <= LONGEST_INTERRUPT * cost;

		retimer->paused += is_short && is_tracers ? gap : cost;
		retimer->doubt += is_short ? gap * PS_PER_NS : 0;
		if (!retimer->estimates)
			continue;

		struct estimates *estimates =
			&retimer->estimates[owner_of_sample(retimer, address->function, next_site)];

		*(is_tracers ? &estimates->sampled_hooks : &estimates->sampled) +=
			(sample->weight - cost) * PS_PER_NS;
		estimates->samples += !is_tracers;
	}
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

	/*
	 * A sample within the pause is the tracer's wherever it fell, and has been timed with it.
	 */
	take_samples(retimer, event->time - MIN(event->time, event->paused), 0);
	if (retimer->sample.time <= event->time)
		fetch_sample(retimer, event->time + 1);

	uint64_t overlap =
		retimer->last_wait_end + event->paused >= event->time ? event->paused : 0;

	for (kind = PAUSE_BLOCKED; kind <= PAUSE_PREEMPTED; kind++) {
		uint64_t part = MIN(overlap, retimer->waits[kind]);

		retimer->waits[kind] -= part;
		overlap -= part;
	}
	retimer->paused += event->paused;
	retimer->doubt += DOUBT_AFTER_PAUSE_NS * PS_PER_NS;
	return true;
}

/* Takes the pauses out of the gap before an event, and puts out the waits that remain. */
static struct event *settle_pauses(struct retimer *retimer, uint64_t *gap, struct event *output)
{
	uint64_t time = retimer->time, left = *gap -= MIN(*gap, retimer->paused);

	for (enum pause_kind kind = PAUSE_BLOCKED; kind <= PAUSE_PREEMPTED; kind++) {
		uint64_t wait = MIN(retimer->waits[kind], left);

		left -= wait;
		retimer->has_put_waits |= wait != 0;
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

/*
 * Gives the picoseconds of a function's self time between two timed events, as they are to count.
 */
static inline uint64_t weigh(struct estimates *estimates, const struct correction *corrections,
			     uint32_t function, uint64_t own, uint64_t hooks, uint64_t doubt)
{
	const uint64_t doubtful = MIN(own, doubt_of_hooks(hooks) + doubt);

	if (estimates) {
		estimates[function].measured += own;
		estimates[function].doubtful += doubtful;
		estimates[function].hooks += hooks;
	}
	return corrections ? corrected(corrections[function], own, doubtful, hooks) : own;
}

/*
 * Takes entries and exits, with no branch between the two, and returns how many it took. The
 * compiler makes a copy for each set of constant arguments, without the work that those rule out.
 */
static inline __attribute__((always_inline)) size_t take_calls_as(
	struct retimer *retimer, const struct event *events, size_t count, struct event *output,
	bool has_untimed, struct estimates *estimates, const struct correction *corrections)
{
	const struct trace_site *sites = retimer->trace->sites.items;
	const uint64_t max_debt = retimer->max_debt;
	struct retimed_call *top = &vector_last(&retimer->calls);
	uint64_t raw = retimer->raw, time = retimer->time, debt = retimer->debt;
	uint64_t hooks = retimer->hooks, doubt = retimer->doubt, held = retimer->held;
	/* These picoseconds are to be added to the time. They are rounded up. */
	uint64_t passed = PS_PER_NS - 1 - retimer->ahead;
	size_t i = 0;

	for (; i < count && likely(!(events[i].flags & EVENT_PAUSE)); i++) {
		const struct event event = events[i];
		const struct trace_site *site = &sites[event.site];
		const size_t leaving = event.site == 0;
		const uint8_t entered = has_untimed ? hook_style_of(site) : (uint8_t)site->style;
		/* Site 0 has no style. No hook ran for a resumed entry, or for an inferred exit. */
		const size_t style = (entered | (top->style & -leaving)) *
				     !(event.flags & (EVENT_RESUMED | EVENT_INFERRED));
		const uint32_t *halves = retimer->halves[style];
		const bool enters_untimed = has_untimed && entered == HOOK_UNTIMED;
		/*
		 * Each is a mask: of an event that has a time, and of one at which time may pass.
		 */
		const uint64_t timed =
			-(uint64_t)(!has_untimed || (style != HOOK_UNTIMED) | (event.time != raw));
		const uint64_t passes =
			-(uint64_t) !(enters_untimed | (has_untimed && top->is_untimed));
		const uint64_t whole = MIN(event.time - raw, UINT32_MAX), gap = whole * PS_PER_NS;
		const uint64_t owed = debt + halves[leaving],
			       paid = MIN(whole, owed / PS_PER_NS) * PS_PER_NS;
		const uint64_t own = held + weigh(estimates, corrections, top->function, gap - paid,
						  (hooks += halves[leaving]) & timed, doubt);

		/* One stub ends a chain of tail calls, and it runs before the innermost exit. */
		if (unlikely(site->flags & SITE_TAIL && site->style != HOOK_CYG))
			top->style = 0;
		/* A timed call takes its caller's held time along, and leaves it behind again. */
		const uint64_t takes = -(uint64_t) !(leaving | enters_untimed);

		held = has_untimed ? (own & ~passes & ~takes) + (top->held & -leaving) : 0;
		top[1] = (struct retimed_call){ own & ~passes & takes,
						enters_untimed ? top->function :
								 (uint32_t)site->function,
						entered, enters_untimed };
		top += 1 - 2 * (ptrdiff_t)leaving;
		debt = MIN(owed - paid, max_debt | ~timed) + halves[!leaving];
		hooks = (hooks & ~timed) + halves[!leaving];
		doubt &= ~timed;
		time += event.time - raw - whole;
		raw = event.time;
		passed += own & passes;
		output[i].time = time + passed / PS_PER_NS;
		output[i].plain_site = event.plain_site;
	}
	retimer->calls.count = (size_t)(top - retimer->calls.items) + 1;
	retimer->raw = raw;
	retimer->time = time + passed / PS_PER_NS;
	retimer->ahead = PS_PER_NS - 1 - passed % PS_PER_NS;
	retimer->debt = debt;
	retimer->hooks = hooks;
	retimer->doubt = doubt;
	retimer->held = held;
	retimer->has_left = !events[i - 1].site;
	return i;
}

static size_t take_calls(struct retimer *retimer, const struct event *events, size_t count,
			 struct event *output)
{
#define TAKE(...)                                                                   \
	(retimer->choice.has_untimed ?                                              \
		 take_calls_as(retimer, events, count, output, true, __VA_ARGS__) : \
		 take_calls_as(retimer, events, count, output, false, __VA_ARGS__))

	if (retimer->estimates)
		return TAKE(retimer->estimates, NULL);
	return retimer->corrections ? TAKE(NULL, retimer->corrections) : TAKE(NULL, NULL);
}

static struct event take_mark(struct retimer *retimer, struct event mark)
{
	uint64_t gap = mark.time - MIN(mark.time, retimer->raw);
	uint64_t paid = MIN(gap, retimer->debt / PS_PER_NS);

	retimer->debt -= paid * PS_PER_NS;
	retimer->raw = mark.time;
	mark.time = retimer->time += gap - paid;
	return mark;
}

/* The two clocks agree at the first event, so the part of its hook before that is no debt. */
static void begin(struct retimer *retimer, const struct event *first)
{
	follow_cost_samples(retimer, first->time);
	fetch_sample(retimer, first->time);
	vector_grow(&retimer->calls, 1);
	retimer->raw = retimer->time = first->time;
	if (first->flags & EVENT_PAUSE)
		retimer->raw = retimer->time -= MIN(first->paused, first->time);
	else if (!(first->flags & EVENT_RESUMED))
		retimer->raw -= retimer->halves[retimer->trace->sites.items[first->site].style][0] /
				PS_PER_NS;
}

size_t retime(struct retimer *retimer, const struct event *events, size_t count,
	      struct event *output)
{
	struct event *end = output;

	retimer->has_put_waits = false;
	if (!count)
		return 0;
	if (!retimer->calls.count)
		begin(retimer, events);
	vector_reserve(&retimer->calls, count);
	for (size_t i = 0; i < count;) {
		if ((events[i].flags & (EVENT_PAUSE | EVENT_MARK)) == EVENT_PAUSE) {
			end = pass_pause(retimer, &events[i++], end);
			continue;
		}
		take_samples(retimer, events[i].time, events[i].site);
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

		const uint64_t until = MIN(next_cost_sample_time(retimer), retimer->sample.time);
		const size_t taken = take_calls(retimer, events + i,
						count_before(events + i, count - i, until), end);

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
