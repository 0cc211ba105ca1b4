#include "record/pipeline/enable_filter.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"
#include "record/pipeline/forks.h"

#define MAX_HELD_EVENTS 16384

static bool is_off(const struct enable_filter *filter)
{
	return ftr_is_off_after(filter->passed);
}

/* Stack repair shows an exit without an entry as a call of no length. Stubs miss no entry. */
static bool ends_unseen_call(const struct enable_filter *filter, const struct event *event)
{
	if (event->flags != EVENT_RESUMED || event == &vector_last(&filter->held.events) ||
	    event[1].plain_site || event[1].time != event->time)
		return false;

	uint8_t style = filter->actions->symbolizer->styles.items[event->site];

	return style == HOOK_CYG || style >= HOOK_PYTHON;
}

/* The calls that end among the held events, and began before them. Both fields are indices. */
struct enclosing {
	index_list entries; /* innermost first */
	size_t start; /* the first before which no call is open, so that they can begin there */
};

static struct enclosing find_enclosing(struct enable_filter *filter)
{
	struct enclosing found = { .start = SIZE_MAX };

	/* In a process with fibers, a call that ends here may have lain on another stack. */
	filter->is_unsure |= filter->calls->shadow->suspended->switches_stacks;
	for (size_t i = 0; i < filter->held.events.count && !filter->is_unsure; i++) {
		const struct event *event = &filter->held.events.items[i];

		if (!filter->depth)
			found.start = MIN(found.start, i);
		if (event->flags & EVENT_PAUSE)
			continue;
		filter->is_unsure = is_stack_switch(event->flags);
		if (!filter->depth && ends_unseen_call(filter, event))
			vector_push(&found.entries, (uint32_t)i);
		filter->depth += event->site ? 1 : -1;
	}
	return found;
}

/* Passes the held events on. Later events are held again, up to the limit. */
static void release(struct enable_filter *filter)
{
	const struct held_events *held = &filter->held;
	struct enclosing found = find_enclosing(filter);
	struct cursor annotations = cursor_over(held->annotations.items, held->annotations.count);

	assert(!filter->out.batch->count);
	for (size_t i = 0, moved = 0; i < held->events.count; i++) {
		for (size_t left = i == found.start ? found.entries.count : 0; left--;)
			emit(&filter->out, held->events.items[found.entries.items[left]].site,
			     EVENT_RESUMED);
		if (moved < found.entries.count && found.entries.items[moved] == i)
			moved++;
		else
			emit_copy(&filter->out, &held->events.items[i], &annotations);
	}
	emitter_flush(&filter->out);
	vector_deinit(&found.entries);
	held_events_deinit(&filter->held);
}

void enable_filter_take(struct stage *stage, struct event *events, size_t count,
			struct cursor *annotations)
{
	struct enable_filter *filter = STAGE_OWNER(stage, struct enable_filter, out.stage);

	if (unlikely(is_off(filter)))
		return;
	if (likely(!filter->to_hold)) {
		stage_pass_on(stage, events, count, annotations);
		return;
	}
	held_events_take(&filter->held, filter->out.batch);
	filter->to_hold -= MIN(filter->to_hold, count);
	if (!filter->to_hold)
		release(filter);
}

static void set_passed(struct enable_filter *filter, size_t passed, uint64_t time)
{
	filter->passed = passed;
	filter->to_hold =
		passed && !is_off(filter) && filter->actions->hooks_may_skip ? MAX_HELD_EVENTS : 0;
	filter->out.time = time;
	filter->depth = 0;
	filter->is_unsure = false;
}

void enable_filter_start(struct enable_filter *filter, uint64_t time)
{
	if (filter->held.events.count)
		release(filter);
	set_passed(filter, toggles_until(filter->toggles, time), time);
}

/* Whether the call's end would have been seen while the hooks were disabled. */
static bool is_sure(const struct frame *frame, const struct call_site *sites)
{
	return !frame->site || frame->key & KEY_SILENT ||
	       (sites[frame->site].role == ROLE_STUBBED &&
		!(sites[frame->site].flags & FTR_SITE_NO_RETURN));
}

static void forget_unsure(const struct shadow *shadow, struct fork_point *open)
{
	frame_list *frames = &open->stack.frames;
	const size_t before = frames->count;

	vector_filter(frame, frames, is_sure(frame, shadow->context->table->sites.items));
	/* A region's place is a depth, which holds only if all the calls do. */
	vector_filter(call, &open->synthetic, call->is_region && frames->count == before);
	suspended_deinit(shadow->suspended);
}

/*
 * Ends all open calls, moves on to this many toggles, and resumes the calls if tracing is then on.
 */
static void reopen(struct enable_filter *filter, size_t passed, uint64_t time)
{
	struct shadow *shadow = filter->calls->shadow;
	CLEANUP(fork_point_deinit) struct fork_point open = { 0 };

	shadow->out.time = time;
	interleaver_settle(filter->calls);
	fork_point_set(&open, filter->calls);
	if (is_off(filter) && filter->actions->hooks_may_skip)
		forget_unsure(shadow, &open);
	if (filter->system_call)
		emit(&shadow->out, 0, EVENT_INFERRED | EVENT_UNFINISHED);
	interleaver_unwind(filter->calls);
	emitter_flush(&shadow->out);
	release(filter);
	set_passed(filter, passed, time);
	interleaver_inherit(filter->calls, &open.stack, &open.synthetic);
	if (filter->system_call)
		emit(&shadow->out, filter->system_call, EVENT_RESUMED);
	emitter_flush(&shadow->out);
}

static uint64_t next_toggle(const struct enable_filter *filter)
{
	const struct toggles *toggles = filter->toggles;

	return filter->passed < toggles->times.count ? toggles->times.items[filter->passed] :
						       UINT64_MAX;
}

uint64_t enable_filter_on_since(const struct enable_filter *filter)
{
	return filter->passed ? filter->toggles->times.items[filter->passed - 1] : 0;
}

static void pass_toggles(struct enable_filter *filter, uint64_t time)
{
	while (next_toggle(filter) <= time && next_toggle(filter) != UINT64_MAX)
		reopen(filter, filter->passed + 1, next_toggle(filter));
}

/* The first slot from this one that has a time, or else end. */
static uint32_t timed_slot(const struct ftr_event *events, uint32_t slot, uint32_t end)
{
	while (slot < end &&
	       (events[slot].tag >= FTR_TAG_VALUES || events[slot].tag == FTR_TAG_FILLER))
		slot++;
	return slot;
}

/*
 * Hooks that skip record no untimed event while tracing is off, so one shows that it is on again.
 */
static uint64_t time_of(const struct enable_filter *filter, const struct ftr_event *event)
{
	return event->time ?:
		       is_off(filter) && filter->actions->hooks_may_skip &&
			       next_toggle(filter) != UINT64_MAX ?
		       next_toggle(filter) :
		       0;
}

uint32_t enable_filter_admit(struct enable_filter *filter, const struct ftr_event *events,
			     uint32_t slot, uint32_t end, bool is_chunk_closed)
{
	const uint32_t first = slot;
	uint32_t filled = is_chunk_closed ? end : slot;

	toggles_update(filter->toggles);
	if (likely(is_chunk_closed && next_toggle(filter) == UINT64_MAX))
		return end;
	/* The thread may still be writing, so toggles are looked for after the events. */
	while (filled < end && __atomic_load_n(&events[filled].tag, __ATOMIC_ACQUIRE))
		filled++;
	toggles_update(filter->toggles);
	/* Captured values stay with their event. */
	for (uint32_t timed; (timed = timed_slot(events, slot, filled)) < filled;
	     slot = timed + 1) {
		if (!__atomic_load_n(&events[timed].tag, __ATOMIC_ACQUIRE))
			return timed;
		if (slot == first)
			pass_toggles(filter, time_of(filter, &events[timed]));
		else if (time_of(filter, &events[timed]) >= next_toggle(filter))
			return slot;
	}
	return filled;
}

void enable_filter_expect(struct enable_filter *filter, const struct event *event)
{
	toggles_update(filter->toggles);
	pass_toggles(filter, event->time);
	if (!(event->flags & EVENT_PAUSE))
		filter->system_call = event->site;
}

void enable_filter_catch_up(struct enable_filter *filter, uint64_t time)
{
	toggles_update(filter->toggles);
	pass_toggles(filter, time);
	if (filter->held.events.count)
		release(filter);
}

void enable_filter_finish(struct enable_filter *filter, uint64_t time)
{
	toggles_update(filter->toggles);
	pass_toggles(filter, time);
	/* Otherwise the thread's last stack would show calls that ended long before. */
	if (is_off(filter))
		reopen(filter, filter->passed, time);
	interleaver_settle(filter->calls);
	emitter_flush(&filter->calls->shadow->out);
	release(filter);
	filter->to_hold = 0;
}

index_list enable_filter_open_calls(struct enable_filter *filter)
{
	const size_t count = interleaver_stack(filter->calls, NULL, 0);
	AUTO_FREE uint64_t *stack = NEW_ARRAY(uint64_t, count);
	index_list sites = { 0 };

	interleaver_stack(filter->calls, stack, count);
	release(filter);
	if (filter->system_call && !is_off(filter))
		vector_push(&sites, filter->system_call);
	for (size_t i = 0; i < count && !is_off(filter); i++)
		vector_push(&sites, (uint32_t)stack[i]);
	return sites;
}
