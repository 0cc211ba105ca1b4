#include "analysis/events/retime.h"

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
/* The picoseconds of a longer gap could overflow. */
#define LONGEST_GAP UINT32_MAX

static void set_hook_costs(struct retimer *retimer, double scale)
{
	for (int style = 0; style < HOOK_STYLES; style++) {
		if (style == HOOK_INTERRUPT)
			continue;

		const struct trace_cost *cost = retimer->costs[style];
		double share = retimer->choice.hook_share * scale;
		double whole = cost ? MIN((double)cost->whole * share, INT32_MAX) : 0;
		double inside = cost ? MIN((double)cost->inside * share, whole) : 0;
		const uint32_t outer = (uint32_t)((whole - inside) / 2),
			       inner = (uint32_t)(inside / 2);

		retimer->hook_costs[style][0] = (struct hook_cost){ outer, inner };
		retimer->hook_costs[style][1] = (struct hook_cost){ inner, outer };
		retimer->max_debt = MAX(retimer->max_debt, (uint64_t)whole * MAX_DEBT_IN_CALLS);
	}
	retimer->untimed_cost = (uint64_t)retimer->hook_costs[HOOK_UNTIMED]->before +
				retimer->hook_costs[HOOK_UNTIMED]->after;
}

void retimer_init(struct retimer *retimer, struct trace *trace, uint32_t thread,
		  const struct clock_choice *choice)
{
	const struct trace_process *process = trace_thread_process(trace, thread);

	*retimer = (struct retimer){ .trace = trace,
				     .choice = *choice,
				     .max_depth = DEPTH_UNLIMITED,
				     .cost_samples_end = trace->cost_samples.count };
	if (process->part) {
		retimer->cost_samples_end =
			MIN(process->cost_samples_end, trace->cost_samples.count);
		retimer->cost_sample = retimer->cost_samples_start =
			MIN(process->cost_samples_after, retimer->cost_samples_end);
	}
	if (choice->compensates)
		find_costs(trace, thread, retimer->costs);
	set_hook_costs(retimer, 1);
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

	set_hook_costs(retimer, usual && usual->whole && cost_sample->whole ?
					(double)cost_sample->whole / (double)usual->whole :
					1);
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
	return function && (function == site_kind_function(retimer->trace->site_kinds[next_site]) ||
			    function == site_kind_function(retimer->left)) ?
		       (uint32_t)function :
		       site_kind_function(vector_last(&retimer->calls).kind);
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

/* This time passes even in an untimed call. */
static void pass(struct retimer *retimer, uint64_t ns)
{
	retimer->time += ns;
	retimer->elapsed += ns;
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
	pass(retimer, time - retimer->time);
	return output;
}

/* One event holds four seconds at most, so a longer wait goes out in pieces. */
static struct event *settle_early(struct retimer *retimer, struct event *output)
{
	uint64_t gap = retimer->last_wait_end - retimer->raw;

	output = settle_pauses(retimer, &gap, output);
	retimer->raw = retimer->last_wait_end;
	pass(retimer, gap);
	return output;
}

static struct event *pass_pause(struct retimer *retimer, const struct event *pause,
				struct event *output)
{
	enum pause_kind kind = event_pause_kind(pause);

	if (retimer->waits[kind] + pause->paused > UINT32_MAX)
		output = settle_early(retimer, output);
	if (!take_pause(retimer, pause) && retimer->calls.count <= retimer->max_depth)
		*output++ = event_pause(kind, retimer->time, pause->paused);
	return output;
}

/* Accounts for all that lies before an event at the time, but for the gap's own work and hooks. */
static struct event *approach(struct retimer *retimer, uint64_t time, uint32_t site,
			      struct event *output)
{
	take_samples(retimer, time, site);

	uint64_t gap = time - retimer->raw;

	if (retimer->paused | retimer->waits[PAUSE_BLOCKED] | retimer->waits[PAUSE_PREEMPTED])
		output = settle_pauses(retimer, &gap, output);
	pass(retimer, gap - MIN(gap, LONGEST_GAP));
	retimer->raw = time - MIN(gap, LONGEST_GAP);
	follow_cost_samples(retimer, time);
	return output;
}

static inline bool is_untimed(uint32_t kind)
{
	return (kind & KIND_STYLE) == HOOK_UNTIMED;
}

/* The compiler copies the loop for each set of these, without the work that they rule out. */
struct variant {
	bool has_untimed, estimates, corrects;
};

/* The retimer's state within a series of events, where it can stay in registers. */
struct progress {
	struct retimed_call *top;
	uint64_t raw, time, debt, hooks;
	uint64_t passed; /* what is to be added to the elapsed time; see unit_of */
};

#define HOT static inline __attribute__((always_inline))

/* Only corrections make fractions of a nanosecond. */
HOT uint64_t unit_of(struct variant variant)
{
	return variant.corrects ? PS_PER_NS : 1;
}

HOT struct progress take_progress(const struct retimer *retimer, struct variant variant)
{
	return (struct progress){ &vector_last(&retimer->calls),
				  retimer->raw,
				  retimer->time,
				  retimer->debt,
				  retimer->hooks,
				  unit_of(variant) - 1 - retimer->ahead };
}

HOT void put_progress(struct retimer *retimer, struct progress progress, struct variant variant)
{
	retimer->calls.count = (size_t)(progress.top - retimer->calls.items) + 1;
	retimer->raw = progress.raw;
	retimer->time = progress.time;
	retimer->debt = progress.debt;
	retimer->hooks = progress.hooks;
	retimer->elapsed += progress.passed / unit_of(variant);
	retimer->ahead = unit_of(variant) - 1 - progress.passed % unit_of(variant);
}

/*
 * Gives the gap before a timed event to the innermost call, less the hooks and the debt. The clock
 * moves unless it stands still here. Returns the elapsed time.
 */
HOT uint64_t take_gap(struct retimer *retimer, struct progress *progress, uint64_t raw,
		      struct hook_cost cost, bool stands, struct variant variant)
{
	const uint32_t function = site_kind_function(progress->top->kind);
	const uint64_t hooks = progress->hooks + cost.before;
	const uint64_t gap = raw - progress->raw, owed = progress->debt + hooks;
	const uint64_t paid = MIN(gap, owed / PS_PER_NS), own = (gap - paid) * PS_PER_NS;
	const uint64_t doubtful = MIN(own, doubt_of_hooks(hooks) + retimer->doubt);

	progress->raw = raw;
	progress->debt = MIN(owed - paid * PS_PER_NS, retimer->max_debt);
	progress->hooks = cost.after;
	if (variant.estimates || variant.corrects)
		retimer->doubt = 0;
	if (variant.estimates) {
		retimer->estimates[function].measured += own;
		retimer->estimates[function].doubtful += doubtful;
		retimer->estimates[function].hooks += hooks;
		return 0;
	}
	progress->passed += variant.corrects ? own + short_change(retimer->corrections[function],
								  doubtful, hooks) :
					       gap - paid;

	const uint64_t elapsed = retimer->elapsed + progress->passed / unit_of(variant);

	if (!variant.has_untimed)
		progress->time = elapsed;
	else if (!stands && !is_untimed(progress->top->kind))
		progress->time = elapsed - progress->top->lag;
	return elapsed;
}

/* These two are given a mask for the style, which is 0 if no hook ran. */
HOT void enter(struct retimer *retimer, struct progress *progress, const struct event *event,
	       uint32_t hooked, struct variant variant)
{
	const uint32_t site = event->site, kind = retimer->trace->site_kinds[site];
	struct retimed_call *top = progress->top;

	if (variant.has_untimed && is_untimed(kind)) {
		if (likely(hooked && event->time == progress->raw))
			progress->hooks += retimer->untimed_cost;
		else
			take_gap(retimer, progress, event->time,
				 retimer->hook_costs[kind & hooked][0], true, variant);
		top[1].kind = (top->kind & -(1U << KIND_FUNCTION_SHIFT)) | HOOK_UNTIMED;
	} else {
		const uint64_t elapsed =
			take_gap(retimer, progress, event->time,
				 retimer->hook_costs[kind & hooked][0], false, variant);

		if (variant.has_untimed && !variant.estimates)
			top[1].lag = elapsed - progress->time;
		top[1].kind = kind;
	}
	top[1].site = site;
	progress->top++;
}

HOT void leave(struct retimer *retimer, struct progress *progress, const struct event *event,
	       uint32_t hooked, struct variant variant)
{
	const uint32_t kind = progress->top->kind;

	if (variant.has_untimed && is_untimed(kind) &&
	    likely(hooked && event->time == progress->raw))
		progress->hooks += retimer->untimed_cost;
	else
		take_gap(retimer, progress, event->time, retimer->hook_costs[kind & hooked][1],
			 false, variant);
	progress->top--;
	/* One stub ends a chain of tail calls, and it runs before the innermost exit. */
	if (kind & KIND_TAIL && !is_untimed(progress->top->kind))
		progress->top->kind &= ~KIND_STYLE;
}

/* The commonest pause, which needs none of the care that take_pause has for samples and waits. */
static inline bool is_lone_pause(const struct event *event, const struct event *end, uint64_t until)
{
	return event->flags == event_pause(PAUSE_IN_TRACER, 0, 0).flags && event + 1 < end &&
	       !(event[1].flags & EVENT_PAUSE) && event[1].time < until;
}

/* Takes entries and exits before a time. Returns the first event that it leaves. */
HOT const struct event *take_calls_as(struct retimer *retimer, const struct event *event,
				      const struct event *end, uint64_t until,
				      struct event **output, struct variant variant)
{
	struct progress progress = take_progress(retimer, variant);
	const struct retimed_call *deepest =
		retimer->calls.items + MIN(retimer->max_depth, retimer->calls.capacity);
	struct event *out = *output;

	for (; event < end && likely(event->time < until); event++) {
		if (likely(!(event->flags & (EVENT_PAUSE | EVENT_RESUMED | EVENT_INFERRED)))) {
			if (event->site)
				enter(retimer, &progress, event, KIND_STYLE, variant);
			else
				leave(retimer, &progress, event, KIND_STYLE, variant);
		} else if (!(event->flags & EVENT_PAUSE)) {
			if (event->site)
				enter(retimer, &progress, event, 0, variant);
			else
				leave(retimer, &progress, event, 0, variant);
		} else if (is_lone_pause(event, end, until) && retimer->choice.compensates) {
			progress.raw = MIN(progress.raw + event->paused, event[1].time);
			retimer->doubt += DOUBT_AFTER_PAUSE_NS * PS_PER_NS;
			continue;
		} else {
			break;
		}
		if (variant.has_untimed)
			progress.hooks +=
				(event->flags >> EVENT_OMITTED_SHIFT) * retimer->untimed_cost;
		/* After an entry the top is its call, and after an exit that call's caller. */
		if (variant.estimates || progress.top + !event->site > deepest)
			continue;
		out->time = progress.time;
		out++->plain_site = event->plain_site & ((1ULL << (32 + EVENT_OMITTED_SHIFT)) - 1);
		if (retimer->recorded_times)
			*retimer->recorded_times++ = event->time;
	}
	put_progress(retimer, progress, variant);
	retimer->left =
		event[-1].site || event[-1].flags >> EVENT_OMITTED_SHIFT ? 0 : progress.top[1].kind;
	*output = out;
	return event;
}

static const struct event *take_calls(struct retimer *retimer, const struct event *event,
				      const struct event *end, struct event **output)
{
	const uint64_t change = MIN(next_cost_sample_time(retimer), retimer->sample.time);
	const uint64_t until = MAX(MIN(change, event->time + LONGEST_GAP), event->time + 1);

#define TAKE(...)                                                                      \
	(retimer->choice.has_untimed ?                                                 \
		 take_calls_as(retimer, event, end, until, output,                     \
			       (struct variant){ .has_untimed = true, __VA_ARGS__ }) : \
		 take_calls_as(retimer, event, end, until, output,                     \
			       (struct variant){ __VA_ARGS__ }))

	if (retimer->estimates)
		return TAKE(.estimates = true);
	return retimer->corrections ? TAKE(.corrects = true) : TAKE(.corrects = false);
}

/* Takes the gap before an instant that is no entry or exit, once that has been approached. */
static void take_instant(struct retimer *retimer, uint64_t time)
{
	const struct variant variant = { retimer->choice.has_untimed, retimer->estimates,
					 retimer->corrections };
	struct progress progress = take_progress(retimer, variant);

	take_gap(retimer, &progress, time, (struct hook_cost){ 0 }, false, variant);
	put_progress(retimer, progress, variant);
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
		retimer->raw -=
			retimer->hook_costs[retimer->trace->site_kinds[first->site] & KIND_STYLE]
				->before /
			PS_PER_NS;
	retimer->elapsed = retimer->time;
}

/* On the recorded clock there are only the open calls to follow. */
static size_t follow_calls(struct retimer *retimer, const struct event *events, size_t count,
			   struct event *output)
{
	struct retimed_call *top = &vector_last(&retimer->calls);
	const uint64_t shift = retimer->time - retimer->raw;

	for (size_t i = 0; i < count; i++) {
		output[i].time = events[i].time + shift;
		output[i].plain_site = events[i].plain_site;
		if (unlikely(events[i].flags & EVENT_PAUSE))
			continue;
		top[1].site = events[i].site;
		top += events[i].site ? 1 : -1;
	}
	retimer->calls.count = (size_t)(top - retimer->calls.items) + 1;
	retimer->raw = events[count - 1].time;
	retimer->elapsed = retimer->time = retimer->raw + shift;
	return count;
}

size_t retime(struct retimer *retimer, const struct event *events, size_t count,
	      struct event *output)
{
	struct event *end = output;

	if (!count)
		return 0;
	if (!retimer->calls.count)
		begin(retimer, events);
	vector_reserve(&retimer->calls, count);
	if (clock_is_recorded(&retimer->choice))
		return follow_calls(retimer, events, count, output);
	for (const struct event *event = events; event < events + count;) {
		if ((event->flags & (EVENT_PAUSE | EVENT_MARK)) == EVENT_PAUSE) {
			end = pass_pause(retimer, event++, end);
			continue;
		}
		end = approach(retimer, event->time, event->site, end);
		if (event->flags & EVENT_MARK) {
			take_instant(retimer, event->time);
			*end = *event++;
			end++->time = retimer->time;
		} else {
			event = take_calls(retimer, event, events + count, &end);
		}
	}
	return (size_t)(end - output);
}

static void forget(struct retimer *retimer, uint64_t time)
{
	retimer->ahead = retimer->debt = retimer->hooks = retimer->doubt = retimer->left = 0;
	if (!retimer->choice.compensates)
		return;
	/* A search from elsewhere could end elsewhere, if the file's samples are out of order. */
	retimer->cost_sample = retimer->cost_samples_start;
	retimer->max_debt = 0;
	set_hook_costs(retimer, 1);
	follow_cost_samples(retimer, time);
}

size_t retimer_cross_seam(struct retimer *retimer, uint64_t time, struct event *output)
{
	struct event *end = output;

	if (!retimer->calls.count)
		return 0;
	/* The block may end with a pause. */
	if (retimer->choice.compensates && !retimer_is_settled(retimer, time)) {
		end = approach(retimer, time, 0, end);
		take_instant(retimer, time);
	}
	forget(retimer, time);

	struct retimed_call *top = &vector_last(&retimer->calls);

	/* The next block's opening cannot tell that a tail call has just ended. */
	top->kind |= retimer->trace->site_kinds[top->site] & KIND_STYLE;
	return (size_t)(end - output);
}

static uint64_t lag_of(const struct retimer *retimer, size_t call)
{
	return retimer->choice.has_untimed && !retimer->estimates ? retimer->calls.items[call].lag :
								    0;
}

uint64_t retimer_release(struct retimer *retimer, size_t call)
{
	if (!retimer->choice.has_untimed || !is_untimed(retimer->calls.items[call].kind))
		retimer->time = retimer->elapsed - lag_of(retimer, call);
	return retimer->time;
}

void retimer_end_releases(struct retimer *retimer)
{
	for (size_t i = 1; i < retimer->calls.count; i++)
		retimer->calls.items[i].lag = retimer->elapsed - retimer->time;
}

bool retimer_is_settled(const struct retimer *retimer, uint64_t time)
{
	return retimer->calls.count && retimer->raw == time && !retimer->paused &&
	       !retimer->waits[PAUSE_BLOCKED] && !retimer->waits[PAUSE_PREEMPTED];
}

void retimer_seek(struct retimer *retimer, uint64_t time)
{
	retimer->raw = time;
	if (retimer->sample.time <= time)
		fetch_sample(retimer, time + 1);
	forget(retimer, time);
}

void retimer_restart(struct retimer *retimer, const site_list *open, bool may_hold_time)
{
	retimer->elapsed = retimer->time = retimer->calls.count = 0;
	vector_grow(&retimer->calls, open->count + 1);

	struct retimed_call *calls = retimer->calls.items;

	for (size_t i = 1; i <= open->count; i++) {
		const uint32_t kind = retimer->trace->site_kinds[open->items[i - 1]];
		const uint32_t hosts = -(uint32_t)(retimer->choice.has_untimed && is_untimed(kind))
				       << KIND_FUNCTION_SHIFT;

		calls[i].site = open->items[i - 1];
		calls[i].kind = (kind & ~hosts) | (calls[i - 1].kind & hosts);
	}
	for (size_t i = 0; i <= (may_hold_time ? open->count : 0); i++)
		calls[i].lag = -((uint64_t)(i + 1) << SHIFT_INDEX_BIT);
}

bool retimer_adopt(struct retimer *retimer, const struct retimer *other, const site_list *open,
		   struct clock_shift *shift)
{
	if (MAX(retimer->calls.count, 1) != open->count + 1)
		return false;
	for (size_t i = 0; i < open->count; i++)
		if (retimer->calls.items[i + 1].site != open->items[i])
			return false;
	vector_grow(&shift->offsets, (size_t)1 << (64 - SHIFT_INDEX_BIT));
	shift->offsets.items[0] = retimer->time;
	for (size_t i = 0; i < retimer->calls.count; i++)
		shift->offsets.items[i + 1] = retimer->elapsed - lag_of(retimer, i) -
					      ((uint64_t)(i + 1) << SHIFT_INDEX_BIT);
	retimer->time = shifted(shift, other->time);
	retimer->elapsed += other->elapsed;
	retimer->calls.count = 0;
	vector_append(&retimer->calls, other->calls.items, other->calls.count);
	for (size_t i = 0; i < other->calls.count; i++)
		retimer->calls.items[i].lag =
			retimer->elapsed - shifted(shift, other->elapsed - lag_of(other, i));
	return true;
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
