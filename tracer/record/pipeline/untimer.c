#include "record/pipeline/untimer.h"

#include <sys/param.h>

#include "base/error.h"

#define TRIAL_CALLS 64
/* A first call may meet a page fault or a lazy binding, so one call in this many may be long. */
#define CALLS_PER_LONG_CALL 8
/* A call is long if its own code takes more than this, besides twice the cost of its hooks. */
#define LONG_CALL_NS 1000
/* No thread leaves the CPU and comes back in less. */
#define LONG_GAP_NS 2000

/* A verdict is the number of the site to write, above these bits. */
enum {
	VERDICT_UNTIMED = 1 << 0,
	VERDICT_FINAL = 1 << 1,
	VERDICT_BITS = 2
};

void untimer_deinit(struct untimer *untimer)
{
	vector_each(place, &untimer->places)
		vector_deinit(&place->exits);
	keyed_deinit(&untimer->places);
	vector_deinit(&untimer->verdicts);
	vector_deinit(&untimer->sites);
	vector_deinit(&untimer->trials);
}

void untimer_thread_deinit(struct untimer_thread *thread)
{
	vector_deinit(&thread->is_untimed);
}

bool untimer_has_untimed(const struct untimer *untimer, uint32_t site)
{
	return site < untimer->verdicts.count && untimer->verdicts.items[site] & VERDICT_UNTIMED;
}

static uint32_t index_of(const struct untimer *untimer, uint32_t site)
{
	return untimer->actions->symbolizer->site_indices.items[site];
}

static struct ftr_site shared_site(const struct untimer *untimer, uint32_t site)
{
	return FTR_ENTRY(untimer->actions->symbolizer->shared, sites, index_of(untimer, site));
}

static struct trial *trial_of(struct untimer *untimer, uint32_t site)
{
	const uint32_t function = untimer->actions->symbolizer->site_functions.items[site];

	vector_grow(&untimer->trials, (size_t)function + 1);
	return &untimer->trials.items[function];
}

static struct untimer_place *place_of(struct untimer *untimer, uint32_t site)
{
	const struct ftr_site shared = shared_site(untimer, site);
	const uint64_t key = ftr_step_key(FTR_STEPS_UNTIME, &shared);
	struct untimer_place *place = keyed_find(&untimer->places, key);

	if (place)
		return place;

	struct object_file *file = symbolizer_module_at(untimer->actions->symbolizer, shared.hook);

	place = keyed_get(&untimer->places, key);
	place->is_straight =
		object_file_hooks(file) &&
		inlined_body_is_straight(file->hooks, &file->symtab,
					 ftr_address_offset(shared.hook), &place->exits);
	return place;
}

/* A function that is inlined in itself may share its exit hook with the call that it is in. */
static bool is_candidate(struct untimer *untimer, uint32_t site)
{
	if (!index_of(untimer, site))
		return false;

	const struct call_site *call = &untimer->context->sites.items[index_of(untimer, site)];

	return call->is_inlined && !call->opens_host && !actions_name(untimer->actions, call) &&
	       place_of(untimer, site)->is_straight;
}

/* A call that ends in a later batch shows nothing. */
static void try_call(struct untimer *untimer, struct trial *trial, const struct event *entry,
		     const struct event *end)
{
	const uint64_t hook_ns = untimer->costs->current[HOOK_CYG].whole / 1000;
	uint64_t own = 0, allowed = LONG_CALL_NS, depth = 1;

	trial->tried++;
	for (const struct event *event = entry + 1; event < end && depth; event++) {
		if (depth == 1) {
			own += event->time - event[-1].time;
			allowed += event->flags & EVENT_PAUSE ? event->paused : hook_ns;
		}
		if (!(event->flags & EVENT_PAUSE))
			depth += event->site ? 1 : -1;
	}
	trial->measured += !depth;
	trial->long_calls += !depth && own > allowed;
}

static void tell_runtime(struct untimer *untimer, uint32_t site)
{
	struct untimer_place *place = place_of(untimer, site);
	struct ftr_site hook = shared_site(untimer, site);
	const uint32_t module = ftr_address_module(hook.hook);

	if (place->exits.count)
		vector_push(&place->exits, hook.hook);
	vector_each(address, &place->exits) {
		hook.hook = ftr_address_make(module, *address);
		actions_add_step(untimer->actions,
				 (struct ftr_step){ ftr_step_key(FTR_STEPS_UNTIME, &hook),
						    .kind = FTR_STEP_UNTIMED });
	}
	vector_deinit(&place->exits);
}

/* The site's own record serves for its first verdict, so most places need no second one. */
static uint32_t number_for(struct untimer *untimer, uint32_t site, bool is_untimed)
{
	uint32_t *numbers = untimer->sites.items[site].numbers;
	const uint32_t index = index_of(untimer, site);

	if (!numbers[is_untimed] && (is_untimed || numbers[true]))
		numbers[is_untimed] = symbolizer_write_variant(
			untimer->actions->symbolizer, index, &untimer->context->sites.items[index],
			is_untimed ? SITE_UNTIMED : 0, numbers[!is_untimed] ? 0 : site);
	return numbers[is_untimed] = numbers[is_untimed] ?: site;
}

static void judge(struct untimer *untimer, uint32_t site)
{
	const struct trial trial = *trial_of(untimer, site);
	const bool may_be_untimed = untimer->sites.items[site].is_candidate;
	const bool is_final = !may_be_untimed || trial.tried == TRIAL_CALLS;
	const bool is_untimed = may_be_untimed && trial.measured &&
				trial.long_calls * CALLS_PER_LONG_CALL <= trial.measured;

	untimer->verdicts.items[site] = number_for(untimer, site, is_untimed) << VERDICT_BITS |
					(is_final ? VERDICT_FINAL : 0) |
					(is_untimed ? VERDICT_UNTIMED : 0);
	/* Under a budget the frequent ones come to be counted instead. */
	if (is_final && is_untimed && untimer->actions->stepping == FTR_STEPS_UNTIME)
		tell_runtime(untimer, site);
}

static bool is_unsettled(const struct untimer *untimer, const struct event *event)
{
	return !(event->flags & EVENT_PAUSE) &&
	       !(untimer->verdicts.items[event->site] & VERDICT_FINAL);
}

__attribute__((noinline)) static void judge_batch(struct untimer *untimer,
						  const struct event *first,
						  const struct event *end)
{
	for (const struct event *event = first; event < end; event++) {
		if (!is_unsettled(untimer, event))
			continue;

		struct untimer_site *site = &untimer->sites.items[event->site];

		if (!site->is_known)
			*site = (struct untimer_site){ true, .is_candidate = is_candidate(
								     untimer, event->site) };
		if (site->is_candidate && trial_of(untimer, event->site)->tried < TRIAL_CALLS)
			try_call(untimer, trial_of(untimer, event->site), event, end);
	}
	for (const struct event *event = first; event < end; event++)
		if (is_unsettled(untimer, event))
			judge(untimer, event->site);
}

static void prepare(struct untimer_thread *thread, const struct event *events, size_t count)
{
	struct untimer *untimer = thread->untimer;
	const size_t sites = untimer->actions->symbolizer->styles.count,
		     open = thread->is_untimed.count;

	vector_grow(&untimer->sites, sites);
	vector_grow(&untimer->verdicts, sites);
	untimer->verdicts.items[0] = VERDICT_FINAL;
	/* The padding stands for the calls that began before the first inlined one. */
	if (open <= EVENT_BATCH) {
		vector_grow(&thread->is_untimed, open + EVENT_BATCH + 1);
		memmove(thread->is_untimed.items + EVENT_BATCH + 1, thread->is_untimed.items, open);
		memset(thread->is_untimed.items, 0, EVENT_BATCH + 1);
	}
	vector_reserve(&thread->is_untimed, count);
}

/*
 * A long gap before a timed callee is the host's, and may hold a wait. So the untimed calls that
 * are still open begin after it. The events from first on are untimed.
 */
static void begin_after_gap(struct event *first, struct event *end, uint64_t time)
{
	struct event *outermost = end;
	ptrdiff_t depth = 0, deepest = 0;

	for (struct event *event = end; event-- > first;) {
		depth += event->site ? 1 : -1;
		outermost = depth > deepest ? event : outermost;
		deepest = MAX(deepest, depth);
	}
	while (outermost < end)
		outermost++->time = time;
}

/* Writes at most twice as many events as it reads, with no branch between entries and exits. */
static struct event *rewrite(struct untimer_thread *thread, const struct event *events,
			     size_t count, struct event *output)
{
	struct untimer *untimer = thread->untimer;
	const struct trace_cost *costs = untimer->costs->current;
	const uint64_t reading_ps =
		(costs[HOOK_CYG].whole - MIN(costs[HOOK_UNTIMED].whole, costs[HOOK_CYG].whole)) / 2;
	const uint32_t *verdicts = untimer->verdicts.items;
	uint64_t read = thread->last_read, written = thread->last_written ?: events->time;
	uint64_t readings = thread->readings;
	struct event *untimed = output; /* the first since the last timed event */
	bool *top = &vector_last(&thread->is_untimed), is_judged = false;

	for (size_t i = 0; i < count; i++) {
		struct event event = events[i];
		bool is_untimed = false;

		if (likely(!(event.flags & EVENT_PAUSE))) {
			if (unlikely(!(verdicts[event.site] & VERDICT_FINAL)) && !is_judged) {
				judge_batch(untimer, events + i, events + count);
				is_judged = true;
			}

			const uint32_t verdict = verdicts[event.site];
			const bool leaves = !event.site;

			top[1] = verdict & VERDICT_UNTIMED;
			/* An entry or exit that no hook made has the time of what caused it. */
			is_untimed = top[!leaves] & !event.flags;
			top += 1 - 2 * (ptrdiff_t)leaves;
			event.site = verdict >> VERDICT_BITS;
		}
		if (unlikely(event.time - written >= LONG_GAP_NS) && !is_untimed) {
			const uint64_t paused = event.flags & EVENT_PAUSE ? event.paused : 0;

			begin_after_gap(untimed, output,
					MAX(event.time - MIN(event.time, paused), written));
		}
		if (unlikely(readings) && !is_untimed) {
			if (readings * reading_ps >= 1000)
				*output++ = event_pause(PAUSE_IN_TRACER, event.time,
							(readings * reading_ps + 500) / 1000);
			readings = 0;
		}
		readings += is_untimed & (event.time != read);
		read = event.time;
		event.time = written = is_untimed ? written : read;
		*output++ = event;
		untimed = is_untimed ? untimed : output;
	}
	thread->is_untimed.count = (size_t)(top - thread->is_untimed.items) + 1;
	thread->last_read = read;
	thread->last_written = written;
	thread->readings = readings;
	return output;
}

void untimer_take(struct stage *stage, struct event *events, size_t count,
		  struct cursor *annotations)
{
	struct untimer_thread *thread = STAGE_OWNER(stage, struct untimer_thread, stage);
	struct event output[2 * EVENT_BATCH];

	if (!thread->untimer->actions->symbolizer->has_inlined_calls) {
		thread->last_read = thread->last_written = events[count - 1].time;
		stage_pass_on(stage, events, count, annotations);
		return;
	}
	prepare(thread, events, count);
	count = (size_t)(rewrite(thread, events, count, output) - output);
	for (size_t at = 0; at < count; at += EVENT_BATCH)
		stage_pass_on(stage, output + at, MIN(count - at, EVENT_BATCH), annotations);
}
