#include "record/pipeline/untimer.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/workers.h"

#define TRIAL_CALLS 64
/* A first call may meet a page fault or a lazy binding, so one call in this many may be long. */
#define CALLS_PER_LONG_CALL 8
/* A call is long if its own code takes more than this, besides twice the cost of its hooks. */
#define LONG_CALL_NS 1000
/* No thread leaves the CPU and comes back in less. */
#define LONG_GAP_NS 2000

/* The limit of an untimed call, whose events must have the time of the one before. */
#define NO_GAP 1

void untimer_deinit(struct untimer *untimer)
{
	vector_each(site, &untimer->sites)
		vector_deinit(&site->exits);
	vector_deinit(&untimer->limits);
	vector_deinit(&untimer->sites);
	vector_deinit(&untimer->trials);
}

void untimer_thread_deinit(struct untimer_thread *thread)
{
	vector_deinit(&thread->limits);
}

bool untimer_has_untimed(const struct untimer *untimer, uint32_t site)
{
	return site < untimer->sites.count && untimer->sites.items[site].is_untimed;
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

static bool is_straight(struct untimer *untimer, uint32_t site)
{
	const ftr_address hook = shared_site(untimer, site).hook;
	struct object_file *file = symbolizer_module_at(untimer->actions->symbolizer, hook);

	return object_file_hooks(file) &&
	       inlined_body_is_straight(file->hooks, &file->symtab, ftr_address_offset(hook),
					&untimer->sites.items[site].exits);
}

/* A function that is inlined in itself may share its exit hook with the call that it is in. */
static bool is_candidate(struct untimer *untimer, uint32_t site)
{
	if (!index_of(untimer, site))
		return false;

	const struct call_site *call = &untimer->table->sites.items[index_of(untimer, site)];

	return call->is_inlined && !call->opens_host && !actions_name(untimer->actions, call) &&
	       is_straight(untimer, site);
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
	struct untimer_site *place = &untimer->sites.items[site];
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
			untimer->actions->symbolizer, index, &untimer->table->sites.items[index],
			is_untimed ? SITE_UNTIMED : 0, numbers[!is_untimed] ? 0 : site);
	return numbers[is_untimed] = numbers[is_untimed] ?: site;
}

static void judge(struct untimer *untimer, uint32_t number)
{
	struct untimer_site *site = &untimer->sites.items[number];
	const struct trial trial =
		site->is_candidate ? *trial_of(untimer, number) : (struct trial){ 0 };

	site->is_settled = !site->is_candidate || trial.tried == TRIAL_CALLS;
	site->is_untimed =
		trial.measured && trial.long_calls * CALLS_PER_LONG_CALL <= trial.measured;
	if (number_for(untimer, number, site->is_untimed) == number && site->is_settled)
		untimer->limits.items[number] = site->is_untimed ? NO_GAP : LONG_GAP_NS;
	/* Under a budget the frequent ones come to be counted instead. */
	if (site->is_settled && site->is_untimed && untimer->actions->stepping == FTR_STEPS_UNTIME)
		tell_runtime(untimer, number);
}

/* It has one branch, for both entries and exits. */
static inline bool is_irregular_entry(const struct untimer *untimer, const struct event *event)
{
	return !(event->flags & EVENT_PAUSE) &&
	       !(untimer->limits.items[event->site] | (event->site == 0));
}

/* Whether the site's function has more calls to be tried. */
static bool is_on_trial(struct untimer *untimer, uint32_t number)
{
	struct untimer_site *site = &untimer->sites.items[number];

	if (!site->is_known)
		site->is_candidate = is_candidate(untimer, number);
	site->is_known = true;
	return site->is_candidate && trial_of(untimer, number)->tried < TRIAL_CALLS;
}

/* Judges the entry's site. The first that is on trial has all the rest of its batch tried too. */
static void judge_entry(struct untimer *untimer, const struct event *entry, const struct event *end,
			bool *has_tried)
{
	workers_exclude();
	if (is_on_trial(untimer, entry->site) && !*has_tried) {
		for (const struct event *event = entry; event < end; event++)
			if (unlikely(is_irregular_entry(untimer, event)) &&
			    is_on_trial(untimer, event->site))
				try_call(untimer, trial_of(untimer, event->site), event, end);
		*has_tried = true;
	}
	if (!untimer->sites.items[entry->site].is_settled)
		judge(untimer, entry->site);
}

static void cover_sites(struct untimer *untimer)
{
	if (untimer->sites.count == untimer->actions->symbolizer->styles.count)
		return;
	workers_exclude();
	vector_grow(&untimer->sites, untimer->actions->symbolizer->styles.count);
	vector_grow(&untimer->limits, untimer->sites.count);
}

void untimer_look_ahead(struct untimer *untimer)
{
	const struct symbolizer *symbolizer = untimer->actions->symbolizer;
	const uint32_t last = __atomic_load_n(&symbolizer->shared->last_site, __ATOMIC_RELAXED);

	/* A site that a rule has the runtime ignore must stay out of the trace. */
	if (!symbolizer->has_inlined_calls || untimer->actions->stepping != FTR_STEPS_UNTIME ||
	    symbolizer->shared->has_actions)
		return;
	for (; untimer->sites_seen < MIN(last, FTR_LENGTH(sites) - 1); untimer->sites_seen++) {
		const uint32_t index = untimer->sites_seen + 1;
		const uint16_t kind = __atomic_load_n(
			&FTR_ENTRY(symbolizer->shared, sites, index).kind, __ATOMIC_ACQUIRE);

		if (!kind)
			return;

		const struct call_site *call =
			kind == FTR_SITE_ENTER ? site_table_find(untimer->table, 2 * index) : NULL;

		cover_sites(untimer);
		if (call && !is_on_trial(untimer, call->output) &&
		    !untimer->sites.items[call->output].is_settled)
			judge(untimer, call->output);
	}
}

static void prepare(struct untimer_thread *thread, size_t count)
{
	const size_t open = thread->limits.count, padding = EVENT_BATCH + 1;

	cover_sites(thread->untimer);
	/* The padding stands for the calls that began before the first inlined one. */
	if (open < padding) {
		vector_grow(&thread->limits, open + padding);
		memmove(thread->limits.items + padding, thread->limits.items,
			open * sizeof(*thread->limits.items));
		for (size_t i = 0; i < padding; i++)
			thread->limits.items[i] = LONG_GAP_NS;
	}
	vector_reserve(&thread->limits, count);
}

/* Where a batch's rewriting has got to. */
struct rewriting {
	const struct event *input, *end;
	struct event *first, *output;
	uint16_t *top;
	uint64_t read, written; /* the last times */
	uint64_t before_first; /* the time that was written before this batch */
	bool has_tried;
};

/*
 * A long gap before a timed callee is the host's, and may hold a wait. So the untimed calls that
 * are still open begin after it. They follow the first event that has the last time.
 */
static void begin_after_gap(const struct rewriting *at, uint64_t time)
{
	struct event *outermost = at->output;
	ptrdiff_t depth = 0, deepest = 0;

	for (struct event *event = at->output; event-- > at->first && !event->flags;) {
		if ((event > at->first ? event[-1].time : at->before_first) != at->written)
			break;
		depth += event->site ? 1 : -1;
		outermost = depth > deepest ? event : outermost;
		deepest = MAX(deepest, depth);
	}
	while (outermost < at->output)
		outermost++->time = time;
}

/*
 * Copies the events that need no change, which is all once the runtime has been told. Entries,
 * exits, timed and untimed events alternate unpredictably, so no branch tells them apart.
 */
__attribute__((noinline)) static void copy_usual(struct rewriting *at, const uint16_t *limits)
{
	const struct event *event = at->input, *end = at->end;
	uint64_t last = at->written;
	uint16_t *top = at->top;

#pragma GCC unroll 2
	for (; event < end; event++) {
		if (unlikely(event->flags))
			break;

		const uint64_t time = event->time, leaves = -(uint64_t)(event->site == 0);
		const uint64_t limit = limits[event->site] | (*top & leaves);

		if (unlikely(time - last >= limit))
			break;
		top[1] = (uint16_t)limit;
		top += (ptrdiff_t)(leaves | 1);
		last = time;
	}
	at->read = event > at->input ? last : at->read;
	at->output = mempcpy(at->output, at->input, (size_t)(event - at->input) * sizeof(*event));
	at->input = event;
	at->written = last;
	at->top = top;
}

/* Gives an entry the site that it is to be written with. Returns whether the event is untimed. */
static bool follow_call(struct untimer *untimer, struct rewriting *at, struct event *event)
{
	if (!event->site)
		return *at->top-- == NO_GAP;
	if (!untimer->sites.items[event->site].is_settled)
		judge_entry(untimer, at->input, at->end, &at->has_tried);

	const struct untimer_site *site = &untimer->sites.items[event->site];

	*++at->top = site->is_untimed ? NO_GAP : LONG_GAP_NS;
	event->site = site->numbers[site->is_untimed];
	return site->is_untimed;
}

/* Writes one event, and perhaps a pause before it. */
static void rewrite_one(struct untimer_thread *thread, struct rewriting *at)
{
	const struct trace_cost *costs = thread->untimer->costs->current;
	struct event event = *at->input;
	/* An entry or exit that no hook made has the time of what caused it. */
	const bool is_untimed = !(event.flags & EVENT_PAUSE) &&
				follow_call(thread->untimer, at, &event) && !event.flags;

	if (!is_untimed && event.time - at->written >= LONG_GAP_NS) {
		const uint64_t paused = event.flags & EVENT_PAUSE ? event.paused : 0;

		begin_after_gap(at, MAX(event.time - MIN(event.time, paused), at->written));
	}
	if (!is_untimed && thread->readings) {
		const uint64_t timed = costs[HOOK_CYG].whole;
		const uint64_t ps =
			thread->readings * ((timed - MIN(costs[HOOK_UNTIMED].whole, timed)) / 2);

		if (ps >= 1000)
			*at->output++ = event_pause(PAUSE_IN_TRACER, event.time, (ps + 500) / 1000);
		thread->readings = 0;
	}
	thread->readings += is_untimed && event.time != at->read;
	at->read = event.time;
	event.time = at->written = is_untimed ? at->written : event.time;
	*at->output++ = event;
	at->input++;
}

/* Writes at most twice as many events as it reads. */
static struct event *rewrite(struct untimer_thread *thread, const struct event *events,
			     size_t count, struct event *output)
{
	const uint64_t last = thread->last_written ?: events->time;
	struct rewriting at = { events,
				events + count,
				output,
				output,
				&vector_last(&thread->limits),
				thread->last_read,
				last,
				.before_first = last };

	while (at.input < at.end) {
		if (!thread->readings)
			copy_usual(&at, thread->untimer->limits.items);
		if (at.input < at.end)
			rewrite_one(thread, &at);
	}
	thread->limits.count = (size_t)(at.top - thread->limits.items) + 1;
	thread->last_read = at.read;
	thread->last_written = at.written;
	return at.output;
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
	prepare(thread, count);
	count = (size_t)(rewrite(thread, events, count, output) - output);
	for (size_t at = 0; at < count; at += EVENT_BATCH)
		stage_pass_on(stage, output + at, MIN(count - at, EVENT_BATCH), annotations);
}
