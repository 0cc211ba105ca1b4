#include "filter/filter.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"
#include "filter/filter_fast.h"
#include "filter/filter_tests.h"
#include "trace/annotation.h"

#define MAX_CALLERS 64

void filter_setup_init(struct filter_setup *setup, const struct rules *rules)
{
	*setup = (struct filter_setup){ .actions = rules_actions(rules),
					.time = rules->time,
					.min_levels = MAX_LEVELS,
					.starts_off = rules->starts_off,
					.until = FILTER_FOREVER,
					.finish = FILTER_FOREVER,
					.weighs_outermost = rules->weighs_outermost,
					.tests = rules->tests.items };
	for (size_t i = 0; i < rules->tests.count; i++) {
		const struct value_test *test = &rules->tests.items[i];

		setup->min_levels = MIN(setup->min_levels, test->effect.depth ?: MAX_LEVELS);
		if (test->tests_result && test->effect.actions & ACTION_FILTER)
			setup->awaited_tests |= 1ULL << i;
		else
			setup->admits_at_entry |= test->effect.actions & ACTION_FILTER;
	}
	vector_each(rule, &rules->all)
		setup->admits_at_entry |= rule->effect.actions & ACTION_FILTER;
	filter_setup_site(setup, 0, (struct effect){ 0 });
}

void filter_setup_deinit(struct filter_setup *setup)
{
	vector_deinit(&setup->kinds);
	vector_deinit(&setup->effects);
	vector_deinit(&setup->toggles);
	vector_deinit(&setup->finishes);
	vector_deinit(&setup->starts);
	map_deinit(&setup->detours);
	vector_deinit(&setup->sampled_actions);
}

static uint32_t kind_of(const struct effect *effect)
{
	return (effect->actions & ACTION_HIDE ? 0 : SHOWN) |
	       (effect->actions & ACTION_FILTER ? ADMITTED : 0) |
	       (effect->actions & ACTION_NOTRACE ? CLOSED : 0) |
	       (effect->actions & ACTION_CALLER ? WANTED : 0) |
	       (effect->actions & ~(SCOPE_ACTIONS | ACTION_HIDE | ACTIONS_VALUES) ||
				effect->own_size ?
			HAS_MATCH :
			0) |
	       MIN(effect->depth, MAX_LEVELS) * LEVEL;
}

void filter_setup_site(struct filter_setup *setup, uint32_t site, struct effect effect)
{
	vector_grow(&setup->kinds, (size_t)site + 1);
	vector_grow(&setup->effects, (size_t)site + 1);
	setup->effects.items[site] = effect;
	if (effect.depth)
		setup->min_levels = MIN(setup->min_levels, effect.depth);
	setup->kinds.items[site] = kind_of(&effect);
	effect.actions &= ~ACTION_TESTED;
	setup->effects.items[site].untested_kind = kind_of(&effect);
}

void filter_setup_toggle(struct filter_setup *setup, struct filter_toggle change)
{
	if (change.on !=
	    (setup->toggles.count ? vector_last(&setup->toggles).on : !setup->starts_off))
		vector_push(&setup->toggles, change);
}

void filter_init(struct filter *filter, const struct filter_setup *setup, uint32_t thread,
		 uint32_t depth, bool annotates)
{
	*filter = (struct filter){
		.setup = setup,
		.thread = thread,
		.depth = MIN(depth, MAX_LEVELS),
		.annotates = annotates,
		.start = thread < setup->starts.count ? setup->starts.items[thread] : 0,
		.before_window = setup->from != 0,
		.time = setup->time,
	};
	filter->on = !setup->starts_off && !filter->start;
	vector_push(
		&filter->frames,
		(struct filter_frame){ .state = outermost_state(setup->actions, filter->depth) });
}

void filter_deinit(struct filter *filter)
{
	vector_deinit(&filter->frames);
	vector_deinit(&filter->matches);
	vector_deinit(&filter->marked);
	vector_deinit(&filter->events);
	vector_deinit(&filter->annotations);
	vector_deinit(&filter->items);
	coroutine_starts_deinit(&filter->coroutines);
	lookahead_deinit(&filter->ahead);
	vector_deinit(&filter->ahead_annotations);
}

static void commit(struct filter *filter)
{
	filter->committed = filter->events.count;
}

static void put_callers(struct filter *filter)
{
	AUTO_FREE byte_buffer sites = { 0 };
	size_t count = filter->frames.count;

	for (size_t i = count > MAX_CALLERS ? count - MAX_CALLERS : 1; i < count; i++)
		put_varint(&sites, filter->frames.items[i].site);
	annotation_put(&filter->items, ANNOTATION_CALLERS, sites.items, sites.count);
}

static void put_event(struct filter *filter, struct event event, struct cursor items,
		      const struct effect *effect)
{
	if (filter->annotates && effect && effect->actions & (ACTION_COLOR | ACTION_BACKTRACE)) {
		filter->items.count = 0;
		put_bytes(&filter->items, items.at, cursor_left(&items));
		if (effect->color)
			annotation_put(&filter->items, ANNOTATION_COLOR, effect->color,
				       strlen(effect->color));
		if (effect->actions & ACTION_BACKTRACE)
			put_callers(filter);
		items = cursor_over(filter->items.items, filter->items.count);
		event.flags |= EVENT_ANNOTATED;
	}
	event.flags &= ~(EVENT_CHOSEN | (filter->annotates ? 0 : EVENT_ANNOTATED));
	if (event.flags & EVENT_ANNOTATED)
		put_counted(&filter->annotations, items.at, cursor_left(&items));
	vector_push(&filter->events, event);
}

/* The index of the innermost shown call's entry, if that is not committed; else SIZE_MAX. */
static size_t pending_entry(const struct filter *filter)
{
	size_t at = filter->events.count;

	for (; at > filter->committed && filter->events.items[at - 1].flags & EVENT_PAUSE; at--)
		if (filter->events.items[at - 1].flags & EVENT_MARK)
			return vector_last(&filter->marked).entry - filter->removed;
	return at > filter->committed ? at - 1 : SIZE_MAX;
}

static bool has_marks(const struct filter *filter, size_t entry)
{
	return filter->marked.count &&
	       vector_last(&filter->marked).entry == filter->removed + entry;
}

/* Keeps the innermost shown call's exit off the fast path. */
static void flag_pauses(struct filter *filter)
{
	size_t frame = filter->frames.count - 1;

	while (!(filter->frames.items[frame].state & SHOWN))
		frame--;
	filter->frames.items[frame].state |= HAS_PAUSES;
}

/* A pause belongs to the nearest call that stays, so it outlives the calls that are dropped. */
static void put_pause(struct filter *filter, struct event pause)
{
	size_t entry = pending_entry(filter);

	if (entry == SIZE_MAX) {
		vector_push(&filter->events, pause);
		commit(filter);
		return;
	}
	flag_pauses(filter);
	/*
	 * Pauses of one kind are joined, or a call that is held back for long would collect them
	 * without end.
	 */
	for (size_t at = filter->events.count;
	     --at > entry && filter->events.count - at <= PAUSE_OF_WEIGHT + 1;) {
		struct event *other = &filter->events.items[at];

		if (other->flags & EVENT_MARK)
			break;
		if (other->flags == pause.flags && other->paused <= UINT32_MAX - pause.paused) {
			other->paused += pause.paused;
			for (; other < filter->events.items + filter->events.count; other++)
				other->time = pause.time;
			return;
		}
	}
	vector_push(&filter->events, pause);
}

/* Annotations are cut back to that many bytes in all, or further if the call has marks. */
static void drop_entry(struct filter *filter, size_t entry, size_t annotations)
{
	size_t end = filter->events.count;

	assert(entry >= filter->committed && entry < end);
	if (has_marks(filter, entry)) {
		annotations = MIN(annotations, vector_last(&filter->marked).annotations);
		filter->marked.count--;
	}
	filter->annotations.count = annotations - filter->annotations_removed;
	filter->events.count = entry;
	for (size_t at = entry + 1; at < end; at++)
		if (!(filter->events.items[at].flags & EVENT_MARK))
			put_pause(filter, filter->events.items[at]);
}

/* The weight is a pause within the call, so that it goes to the nearest call that stays. */
static void put_weight(struct filter *filter, uint64_t time, double exact)
{
	if ((--filter->weighed_calls && filter->setup->weighs_outermost) || !filter->on ||
	    filter->before_window)
		return;

	uint64_t weight = (uint64_t)(exact + filter->owed_weight + 0.5);

	filter->owed_weight += exact - (double)weight;
	for (struct event pause; weight; weight -= pause.paused) {
		pause = event_pause(PAUSE_OF_WEIGHT, time, weight);
		put_pause(filter, pause);
	}
}

/* Acts on what only the innermost call's exit tells. */
static void settle(struct filter *filter, struct event exit, struct cursor items)
{
	const struct filter_setup *setup = filter->setup;
	struct filter_match *match = &vector_last(&filter->matches);
	struct filter_frame *frame = &vector_last(&filter->frames);
	const uint32_t actions =
		match->late.tests ? late_effect_settle(&match->late, setup, frame->site, items) : 0;

	if (actions & ACTION_CALLER && filter->on &&
	    (frame->state & (ADMITTED | CLOSED)) == ADMITTED)
		frame->state |= WANTED;
	if (actions & ACTION_WEIGH)
		put_weight(filter, exit.time, match->late.weight);
}

static void check_return(struct filter *filter, const struct filter_match *match, struct event exit)
{
	const struct filter_setup *setup = filter->setup;
	const uint32_t site = filter->frames.items[filter->frames.count].site;

	if (!match->late.takes_snapshot && !match->coroutine)
		return;

	const uint64_t start = coroutine_starts_pass(&filter->coroutines, match->coroutine,
						     match->start, exit.flags & EVENT_SUSPENDED);

	if (match->late.takes_snapshot && exit.time - start >= match->late.snapshot_time &&
	    !(exit.flags & (EVENT_SUSPENDED | EVENT_UNFINISHED)))
		setup->take_return(setup->return_context, filter,
				   &(struct filter_return){ site, start, exit.time });
}

static void leave(struct filter *filter, struct event event, struct cursor items)
{
	if (vector_last(&filter->frames).state & HAS_MATCH)
		settle(filter, event, items);

	uint32_t state = filter->frames.items[--filter->frames.count].state;
	size_t entry = pending_entry(filter);
	bool shown = state & SHOWN, pending = entry != SIZE_MAX;
	struct filter_match match = {
		.outer_time = filter->time,
		.start = shown && pending ? filter->events.items[entry].time : 0,
		.annotations = filter->annotations_removed + filter->annotations.count
	};

	assert(filter->frames.count && (!(state & HAS_MATCH) || filter->matches.count));
	if (state & HAS_MATCH)
		match = filter->matches.items[--filter->matches.count];
	if (state & HAS_MATCH && filter->setup->take_return)
		check_return(filter, &match, event);

	uint64_t time = event.time - MAX(match.start, MIN(filter->setup->from, event.time));
	bool wanted = time >= min_time(filter) ? shown :
		      filter->before_window    ? false :
						 (match.is_forced && shown) ||
						      (state & WANTED && time >= filter->time);

	filter->time = match.outer_time;
	if (state & HAS_MATCH) {
		filter->size = match.outer_size;
		filter->first_hidden = match.outer_hidden;
	}
	if (shown && (wanted || !pending)) {
		put_event(filter, event, items, NULL);
		commit(filter);
	} else if (shown) {
		drop_entry(filter, entry, match.annotations);
	} else if (wanted) {
		commit(filter);
	}
}

static void end_all(struct filter *filter, uint64_t time, uint32_t flags)
{
	while (filter->frames.count > 1)
		leave(filter, (struct event){ .time = time, .flags = flags }, (struct cursor){ 0 });
	filter->ended = true;
}

static struct event with_detour(const struct filter *filter, struct event entry)
{
	if (filter->first_hidden)
		entry.site =
			map_get(&filter->setup->detours, map_key(filter->first_hidden, entry.site)) ?:
				entry.site;
	return entry;
}

static void enter(struct filter *filter, struct event event, struct cursor items)
{
	const struct filter_setup *setup = filter->setup;
	const uint32_t site = event.site < setup->effects.count ? event.site : 0;
	const struct effect *effect = &setup->effects.items[site];
	struct filter_match match = { .outer_time = filter->time,
				      .start = event.time,
				      .annotations = filter->annotations_removed +
						     filter->annotations.count };
	uint32_t kind = setup->kinds.items[site];
	struct effect tested;

	if (effect->actions & (ACTION_TESTED | ACTION_SNAPSHOT)) {
		tested = filter_setup_effect(setup, site, event.flags, items, &match.late);
		if (lacks_first_arguments(setup, site, event.flags, items))
			filter->unjudged_site = site;
		if (match.late.takes_snapshot || match.late.tests)
			match.coroutine = coroutine_of(items).call;
		effect = &tested;
		kind = kind_of(effect);
		filter->weighed_calls += !!(effect->actions & ACTION_WEIGH);
	}

	const uint32_t toggles = event.flags & EVENT_RESUMED ? 0 : effect->actions & ACTIONS_TOGGLE;

	match.is_forced = effect->actions & ACTION_TRACE;
	match.outer_size = filter->size;
	if (effect->actions & ACTION_SIZE)
		filter->size = effect->size;
	if (effect->own_size && effect->own_size < filter->size)
		kind &= ~SHOWN;
	if (toggles & (ACTION_ON | ACTION_OFF))
		filter->on = toggles & ACTION_ON;

	uint32_t state =
		state_under(vector_last(&filter->frames).state, kind, filter->on, filter->depth);

	if (effect->actions & ACTION_TIME)
		filter->time = effect->time;
	if (state & SHOWN)
		put_event(filter, with_detour(filter, event), items, effect);
	match.outer_hidden = filter->first_hidden;
	filter->first_hidden = kind & SHOWN ? 0 : filter->first_hidden ?: site;
	if (!holds_back(filter))
		commit(filter);
	vector_push(&filter->matches, match);
	vector_push(&filter->frames, (struct filter_frame){ state | HAS_MATCH, event.site });
	if (toggles & ACTION_FINISH)
		end_all(filter, event.time, EVENT_INFERRED | EVENT_UNFINISHED);
}

/* A wait for the recorder is worth showing only where calls are, or if it alone passes -t. */
static bool is_wait_visible(const struct filter *filter, uint64_t waited)
{
	uint64_t minimum = filter->setup->time;

	return filter->on && vector_last(&filter->frames).state >= LEVEL &&
	       (filter->committed == filter->events.count || (minimum && waited >= minimum));
}

/* A mark stays where a call would. It has no length, so it passes -t if the call around it does. */
static void put_mark(struct filter *filter, struct event mark, struct cursor text)
{
	uint32_t state = vector_last(&filter->frames).state;

	if (!filter->on || filter->before_window || state < LEVEL ||
	    (filter->setup->actions & ACTION_CALLER && !(state & WANTED)))
		return;

	size_t entry = pending_entry(filter);
	struct filter_marked marked = { filter->removed + entry,
					filter->annotations_removed + filter->annotations.count };

	put_event(filter, mark, text, NULL);
	if (entry == SIZE_MAX || mark.time - filter->events.items[entry].time >= filter->time) {
		commit(filter);
		return;
	}
	if (filter->marked.count &&
	    vector_last(&filter->marked).entry < filter->removed + filter->committed)
		filter->marked.count = 0;
	if (!has_marks(filter, entry))
		vector_push(&filter->marked, marked);
	flag_pauses(filter);
}

static void take_one(struct filter *filter, struct event event, struct cursor *annotations)
{
	struct cursor items = annotations_of(&event, annotations);

	if (!(event.flags & EVENT_PAUSE)) {
		(event.site ? enter : leave)(filter, event, items);
	} else if (event.flags & EVENT_MARK) {
		put_mark(filter, event, items);
	} else if (!filter->before_window) {
		if (event_pause_kind(&event) == PAUSE_FOR_RECORDER &&
		    !is_wait_visible(filter, event.paused))
			event = event_pause(PAUSE_IN_TRACER, event.time, event.paused);
		if (event_pause_kind(&event) == PAUSE_IN_TRACER && !filter->keeps_tracer_work)
			return;
		event.paused = (uint32_t)MIN(event.paused,
					     event.time - MIN(event.time, filter->setup->from));
		put_pause(filter, event);
	}
}

/* Finds the thread's run by the time of its first event. */
static void find_run(struct filter *filter, uint64_t time)
{
	const struct filter_setup *setup = filter->setup;

	filter->finish = &setup->finish;
	vector_each(finish, &setup->finishes)
		if (finish->run_start <= time)
			filter->finish = &finish->time;
}

/*
 * Acts on all toggles and limits before the time. Returns the last time until which nothing else
 * changes.
 */
static uint64_t advance(struct filter *filter, uint64_t time)
{
	const struct filter_setup *setup = filter->setup;
	uint64_t finish = *filter->finish, end = MIN(setup->until, finish), limit = end;

	filter->next_toggle = MAX(filter->next_toggle, setup->toggles_dropped);
	for (; filter->next_toggle - setup->toggles_dropped < setup->toggles.count;
	     filter->next_toggle++) {
		const struct filter_toggle *next =
			&setup->toggles.items[filter->next_toggle - setup->toggles_dropped];

		/*
		 * A thread meets its own triggers in their exact place, unless the reader has
		 * skipped them.
		 */
		if (next->time >= time) {
			limit = MIN(limit, next->time);
			break;
		}
		if (next->thread != filter->thread || next->time < setup->from)
			filter->on = next->on;
	}
	if (filter->start && time >= filter->start) {
		filter->on = true;
		filter->start = 0;
	}
	limit = MIN(limit, filter->start - 1);
	if (filter->before_window && MIN(time, end) >= setup->from) {
		vector_each(entry, &filter->events)
			entry->time = setup->from;
		filter->before_window = false;
		if (!holds_back(filter))
			commit(filter);
	}
	if (time > end)
		end_all(filter, end,
			end == finish ? EVENT_INFERRED | EVENT_UNFINISHED : EVENT_CLIPPED);
	return filter->before_window ? MIN(limit, setup->from - 1) : limit;
}

static void drop_taken(struct filter *filter)
{
	if (!filter->taken)
		return;
	filter->removed += filter->taken;
	filter->events.count -= filter->taken;
	memmove(filter->events.items, filter->events.items + filter->taken,
		filter->events.count * sizeof(struct event));
	filter->annotations.count -= filter->annotations_taken;
	if (filter->annotations.count)
		memmove(filter->annotations.items,
			filter->annotations.items + filter->annotations_taken,
			filter->annotations.count);
	filter->annotations_removed += filter->annotations_taken;
	filter->taken = filter->committed = filter->annotations_taken = 0;
}

static void take_batch(struct filter *filter, const struct event *events, size_t count,
		       struct cursor annotations)
{
	assert(filter->taken == filter->committed);
	drop_taken(filter);
	if (count && !filter->finish)
		find_run(filter, events->time);
	filter->fed += count;
	for (size_t i = 0, end = 0; i < count && !filter->ended;) {
		if (i == end) {
			uint64_t limit = advance(filter, events[i].time);

			end = events[count - 1].time <= limit ? count : i;
			while (end < count && events[end].time <= limit)
				end++;
			continue;
		}
		if (!filter->setup->detours.count) {
			if (!events[i].flags)
				i += filter_take_plain(filter, events + i, end - i);
			if (!(vector_last(&filter->frames).state & SHOWN) ||
			    filter->setup->actions & ACTION_TESTED)
				i += filter_drop_tested(filter, events + i, end - i, &annotations);
		}
		if (i < end)
			take_one(filter, events[i++], &annotations);
	}
}

void filter_feed(struct filter *filter, const struct event *events, size_t count,
		 struct cursor annotations)
{
	const struct judges judges = filter_judges(filter->setup);

	if (filter->setup->awaited_tests)
		filter->fed += lookahead_put(&filter->ahead, events, count, annotations, &judges);
	else
		take_batch(filter, events, count, annotations);
}

/* Until there is output. The events are only room to work in. */
static void take_awaited(struct filter *filter, struct event events[EVENT_BATCH])
{
	byte_buffer *annotations = &filter->ahead_annotations;

	for (size_t count; filter->taken == filter->committed &&
			   (count = lookahead_take(&filter->ahead, events, annotations));)
		take_batch(filter, events, count,
			   cursor_over(annotations->items, annotations->count));
}

size_t filter_take(struct filter *filter, struct event events[EVENT_BATCH],
		   byte_buffer *annotations)
{
	if (filter->setup->awaited_tests)
		take_awaited(filter, events);

	size_t count = MIN(filter->committed - filter->taken, EVENT_BATCH);
	struct cursor rest = cursor_over(filter->annotations.items, filter->annotations.count);

	assert(filter->taken <= filter->committed && filter->committed <= filter->events.count);
	if (!count)
		return 0;
	memcpy(events, filter->events.items + filter->taken, count * sizeof(*events));
	filter->taken += count;
	take_part(&rest, filter->annotations_taken);

	const uint8_t *first = rest.at;

	for (size_t i = 0; i < count && cursor_left(&rest); i++)
		if (events[i].flags & EVENT_ANNOTATED)
			take_counted(&rest);
	annotations->count = 0;
	put_bytes(annotations, first, (size_t)(rest.at - first));
	filter->annotations_taken += annotations->count;
	return count;
}
