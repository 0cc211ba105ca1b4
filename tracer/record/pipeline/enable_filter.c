#include "record/pipeline/enable_filter.h"

#include <sys/param.h>

#include "base/error.h"
#include "record/stream/stream.h"

#define MAX_HELD_EVENTS 16384

static bool is_off(const struct stream *stream)
{
	return ftr_is_off_after(stream->gate.turns);
}

static bool misses_events(const struct stream *stream)
{
	return stream->recording->actions.hooks_may_sleep;
}

/* An event_sink, as is take_batch. */
static void pass_on(void *argument, struct event *events, size_t count)
{
	struct stream *stream = argument;
	struct recording *recording = stream->recording;

	if (unlikely(recording->tally.is_on))
		tally_add(&recording->tally, &stream->gate.tally, events, count);
	stream->gate.sink(stream, events, count);
}

/* Repair gives an exit with no entry as a call of no length. Stubs miss no entry. */
static bool ends_unseen_call(const struct stream *stream, const struct event *event)
{
	if (event->flags != EVENT_RESUMED || event == &vector_last(&stream->gate.held) ||
	    event[1].plain_site || event[1].time != event->time)
		return false;

	uint8_t style = stream->recording->symbolizer.styles.items[event->site];

	return style == HOOK_CYG || style >= HOOK_PYTHON;
}

/* Among the held events. */
struct enclosing {
	index_list entries; /* innermost first */
	size_t start; /* the first before which no call is open, so that they can begin there */
};

static struct enclosing find_enclosing(struct stream *stream)
{
	struct gate *gate = &stream->gate;
	struct enclosing found = { .start = SIZE_MAX };

	/* Such a call may lie on another stack. */
	gate->is_unsure |= stream->shadow.suspended->switches_stacks;
	for (size_t i = 0; i < gate->held.count && !gate->is_unsure; i++) {
		const struct event *event = &gate->held.items[i];

		if (!gate->depth)
			found.start = MIN(found.start, i);
		if (event->flags & EVENT_PAUSE)
			continue;
		gate->is_unsure = event->flags & EVENT_SUSPENDED;
		if (!gate->depth && ends_unseen_call(stream, event))
			vector_push(&found.entries, (uint32_t)i);
		gate->depth += event->site ? 1 : -1;
	}
	return found;
}

/* Later events are held again, up to the limit. The shadow's context must be empty. */
static void release(struct stream *stream)
{
	struct gate *gate = &stream->gate;
	struct enclosing found = find_enclosing(stream);
	struct cursor annotations = cursor_over(gate->annotations.items, gate->annotations.count);
	struct shadow output = { .context = stream->shadow.context,
				 .sink = pass_on,
				 .sink_argument = stream,
				 .time = gate->holds_since };

	for (size_t i = 0, moved = 0; i < gate->held.count; i++) {
		const struct event *event = &gate->held.items[i];

		for (size_t left = i == found.start ? found.entries.count : 0; left--;)
			shadow_emit(&output, gate->held.items[found.entries.items[left]].site,
				    EVENT_RESUMED);
		if (moved < found.entries.count && found.entries.items[moved] == i) {
			moved++;
			continue;
		}
		output.time = event->time;
		shadow_emit(&output, event->site, event->flags);
		if (event->flags & EVENT_ANNOTATED) {
			struct cursor items = take_counted(&annotations);

			put_counted(&output.context->annotations, items.at, cursor_left(&items));
		}
	}
	shadow_flush(&output);
	gate->holds_since = output.time;
	vector_deinit(&found.entries);
	vector_deinit(&gate->held);
	vector_deinit(&gate->annotations);
}

static void hold(struct stream *stream, const struct event *events, size_t count)
{
	struct shadow_context *context = stream->shadow.context;
	struct gate *gate = &stream->gate;

	for (size_t i = 0; i < count; i++)
		vector_push(&gate->held, events[i]);
	put_bytes(&gate->annotations, context->annotations.items, context->annotations.count);
	context->event_count = context->annotations.count = 0;
	gate->to_hold -= MIN(gate->to_hold, count);
	if (!gate->to_hold)
		release(stream);
}

static void take_batch(void *argument, struct event *events, size_t count)
{
	struct stream *stream = argument;

	if (unlikely(is_off(stream)))
		return;
	if (unlikely(stream->gate.to_hold))
		hold(stream, events, count);
	else
		pass_on(stream, events, count);
}

static void set_turns(struct stream *stream, size_t turns, uint64_t time)
{
	struct gate *gate = &stream->gate;

	gate->turns = turns;
	gate->to_hold = turns && !is_off(stream) && misses_events(stream) ? MAX_HELD_EVENTS : 0;
	gate->holds_since = time;
	gate->depth = 0;
	gate->is_unsure = false;
}

void gate_rewind(struct stream *stream, uint64_t time)
{
	turns_update(stream->recording);
	if (stream->gate.held.count)
		release(stream);
	set_turns(stream, turns_until(&stream->recording->turns, time), time);
}

void gate_init(struct stream *stream, uint64_t time)
{
	stream->gate.sink = stream->shadow.sink;
	stream->shadow.sink = take_batch;
	gate_rewind(stream, time);
}

void gate_deinit(struct gate *gate)
{
	tally_thread_deinit(&gate->tally);
}

/* Keeps the calls whose ends would have been seen while the hooks were dormant. */
static void forget_unsure(struct stream *stream, struct fork_point *open)
{
	const struct call_site *sites = stream->shadow.context->sites.items;
	size_t kept = 0;

	vector_each(frame, &open->stack.frames)
		if (!frame->site || frame->key & KEY_SILENT ||
		    (sites[frame->site].role == ROLE_STUBBED &&
		     !(sites[frame->site].flags & FTR_SITE_NO_RETURN)))
			open->stack.frames.items[kept++] = *frame;

	size_t regions = 0;

	/* A region's place is a depth, which holds only if all the calls do. */
	vector_each(call, &open->synthetic)
		if (call->is_region && kept == open->stack.frames.count)
			open->synthetic.items[regions++] = *call;
	open->stack.frames.count = kept;
	open->synthetic.count = regions;
	suspended_deinit(stream->shadow.suspended);
}

/* Ends all calls as things were, and resumes them as things are after so many turns. */
static void reopen(struct stream *stream, size_t turns, uint64_t time)
{
	struct shadow *shadow = &stream->shadow;
	CLEANUP(fork_point_deinit) struct fork_point open = { 0 };

	shadow->time = time;
	interleaver_settle(&stream->interleaver, shadow);
	fork_point_set(&open, shadow, &stream->interleaver.open);
	if (is_off(stream) && misses_events(stream))
		forget_unsure(stream, &open);
	if (stream->gate.leaf)
		shadow_emit(shadow, 0, EVENT_INFERRED | EVENT_UNFINISHED);
	interleaver_unwind(&stream->interleaver, shadow);
	shadow_flush(shadow);
	release(stream);
	set_turns(stream, turns, time);
	interleaver_inherit(&stream->interleaver, shadow, &open.stack, &open.synthetic);
	if (stream->gate.leaf)
		shadow_emit(shadow, stream->gate.leaf, EVENT_RESUMED);
	shadow_flush(shadow);
}

static uint64_t next_turn(const struct stream *stream)
{
	const struct turns *turns = &stream->recording->turns;

	return stream->gate.turns < turns->times.count ? turns->times.items[stream->gate.turns] :
							 UINT64_MAX;
}

static void pass_turns(struct stream *stream, uint64_t time)
{
	while (next_turn(stream) <= time && next_turn(stream) != UINT64_MAX)
		reopen(stream, stream->gate.turns + 1, next_turn(stream));
}

/* The first slot from this one that has a time, or else end. */
static uint32_t timed_slot(const struct ftr_event *events, uint32_t slot, uint32_t end)
{
	while (slot < end &&
	       (events[slot].tag >= FTR_TAG_VALUES || events[slot].tag == FTR_TAG_FILLER))
		slot++;
	return slot;
}

uint32_t gate_admit(struct stream *stream, uint32_t end)
{
	struct ftr_shared *shared = stream->recording->segment.shared;
	const struct ftr_event *events = ftr_chunk_events(shared, stream->chunk);
	bool is_closed = __atomic_load_n(&shared->chunks[stream->chunk].next, __ATOMIC_ACQUIRE);
	uint32_t filled = is_closed ? end : stream->slot, slot = stream->slot;

	turns_update(stream->recording);
	if (likely(is_closed && next_turn(stream) == UINT64_MAX))
		return end;
	/* The thread may still be writing, so turns are looked for after the events. */
	while (filled < end && __atomic_load_n(&events[filled].tag, __ATOMIC_ACQUIRE))
		filled++;
	turns_update(stream->recording);
	/* Captured values stay with their event. */
	for (uint32_t timed; (timed = timed_slot(events, slot, filled)) < filled;
	     slot = timed + 1) {
		if (!__atomic_load_n(&events[timed].tag, __ATOMIC_ACQUIRE))
			return timed;
		if (slot == stream->slot)
			pass_turns(stream, events[timed].time);
		else if (events[timed].time >= next_turn(stream))
			return slot;
	}
	return filled;
}

void gate_expect(struct stream *stream, const struct event *event)
{
	turns_update(stream->recording);
	pass_turns(stream, event->time);
	if (!(event->flags & EVENT_PAUSE))
		stream->gate.leaf = event->site;
}

void gate_catch_up(struct stream *stream, uint64_t time)
{
	if (stream->ready)
		return;
	turns_update(stream->recording);
	pass_turns(stream, time);
	if (stream->gate.held.count)
		release(stream);
}

void gate_finish(struct stream *stream, uint64_t time)
{
	turns_update(stream->recording);
	pass_turns(stream, time);
	/* Or its last stack would show calls that ended long before. */
	if (is_off(stream))
		reopen(stream, stream->gate.turns, time);
	interleaver_settle(&stream->interleaver, &stream->shadow);
	shadow_flush(&stream->shadow);
	release(stream);
	stream->gate.to_hold = 0;
}

void gate_start_tally(struct stream *stream, uint64_t time)
{
	struct gate *gate = &stream->gate;
	size_t count = is_off(stream) ?
			       0 :
			       interleaver_stack(&stream->interleaver, &stream->shadow, NULL, 0);
	AUTO_FREE uint64_t *sites = NEW_ARRAY(uint64_t, count);
	struct event entry = { .time = time, .flags = EVENT_RESUMED };

	interleaver_stack(&stream->interleaver, &stream->shadow, sites, count);
	release(stream);
	tally_thread_deinit(&gate->tally);
	while (count--) {
		entry.site = (uint32_t)sites[count];
		tally_add(&stream->recording->tally, &gate->tally, &entry, 1);
	}
	entry.site = is_off(stream) ? 0 : gate->leaf;
	if (entry.site)
		tally_add(&stream->recording->tally, &gate->tally, &entry, 1);
}
