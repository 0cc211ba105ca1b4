#include "record/pipeline/shadow.h"

#include <assert.h>

#include "base/workers.h"

/* How far above its outermost open call a thread may run and still be on the same stack. */
#define HOME_HEADROOM STACK_BYTES(128 << 10)

static void push_marker(struct shadow *shadow, enum segment_kind kind)
{
	vector_push(&shadow->segments, (struct segment){ shadow->frames.count, kind });
	vector_push(&shadow->frames, (struct frame){ .key = KEY_FRAME });
}

void shadow_init(struct shadow *shadow, struct shadow_context *context, struct suspended *suspended)
{
	*shadow = (struct shadow){ context, suspended, .out.batch = &context->batch };
	push_marker(shadow, SEGMENT_HOME);
	/* The first marker's key is unlike any other marker's, so that predictions can name it. */
	vector_last(&shadow->frames).key |= KEY_PLACE;
}

void shadow_deinit(struct shadow *shadow)
{
	vector_deinit(&shadow->frames);
	vector_deinit(&shadow->segments);
	open_arguments_deinit(&shadow->arguments);
	vector_deinit(&shadow->saved);
}

void shadow_annotate(struct shadow *shadow, uint32_t site, bool at_exit)
{
	struct shadow_context *context = shadow->context;

	if (!context->annotate)
		return;
	context->items.count = 0;
	context->annotate(context->annotate_argument, site, at_exit, &context->items);
	if (context->items.count) {
		put_counted(&context->batch.annotations, context->items.items,
			    context->items.count);
		context->batch.events[context->batch.count - 1].flags |= EVENT_ANNOTATED;
	}
}

void shadow_push(struct shadow *shadow, struct frame frame, uint32_t flags)
{
	vector_push(&shadow->frames, frame);
	if (frame.key & KEY_SILENT)
		return;
	emit(&shadow->out, shadow->context->table->sites.items[frame.site].output, flags);
	if (!flags)
		shadow_annotate(shadow, frame.site, false);
}

/* The frame is a copy, and comes with the annotations that were saved for it. */
static void resume(struct shadow *shadow, struct frame frame, struct cursor saved)
{
	struct event_batch *batch = shadow->out.batch;

	shadow_push(shadow, frame, EVENT_RESUMED);
	if (!cursor_left(&saved) || !frame.arguments)
		return;
	take_part(&saved, frame.arguments - 1);

	const struct cursor items = take_counted(&saved);

	put_counted(&batch->annotations, items.at, cursor_left(&items));
	batch->events[batch->count - 1].flags |= EVENT_ANNOTATED;
}

void shadow_save_arguments(struct shadow *shadow, size_t first)
{
	const struct open_arguments *open = &shadow->arguments;

	shadow->saved.count = 0;
	if (!open->stage.take)
		return;
	emitter_flush(&shadow->out);
	for (size_t i = shadow_top(shadow), call = open->calls.count; i >= first; i--) {
		struct frame *frame = &shadow->frames.items[i];
		struct cursor items = { 0 };

		/* A system call is open in the output, and has no frame. */
		while (frame_is_output(frame) && call &&
		       open->calls.items[call - 1].site != shadow_site(shadow, i)->output)
			call--;
		if (frame_is_output(frame) && call)
			items = open_arguments_of(open, --call);
		frame->arguments = cursor_left(&items) ? (uint32_t)shadow->saved.count + 1 : 0;
		if (frame->arguments)
			put_counted(&shadow->saved, items.at, cursor_left(&items));
	}
}

static void keep_suspended(struct shadow *shadow, size_t first, bool fiber)
{
	shadow_save_arguments(shadow, first);
	suspended_add(shadow->suspended, &shadow->frames.items[first], shadow->frames.count - first,
		      fiber, cursor_over(shadow->saved.items, shadow->saved.count));
}

void shadow_pop(struct shadow *shadow, uint32_t flags)
{
	assert(shadow_top(shadow));
	const struct frame *frame = &shadow->frames.items[--shadow->frames.count];

	if (!frame->site)
		shadow->segments.count--;
	if (!frame->site || frame->key & KEY_SILENT)
		return;
	emit(&shadow->out, 0, flags);
	if (!flags)
		shadow_annotate(shadow, frame->site, true);
}

/* Whether frames[index] may be the first of a fiber that was taken for a callback. */
static bool follows_gap(const struct shadow *shadow, size_t index, bool in_fiber)
{
	const struct frame *frame = &shadow->frames.items[index];

	return frame[-1].site &&
	       height(frame_position(frame - 1), frame_position(frame)) >
		       (in_fiber ? NEAR : CLOSE) &&
	       !(frame->key & KEY_INLINED) &&
	       shadow_site(shadow, index)->caller_host != shadow_site(shadow, index - 1)->host;
}

void shadow_abandon_above(struct shadow *shadow, size_t index)
{
	while (shadow_top(shadow) > index) {
		struct segment segment = vector_last(&shadow->segments);
		bool fiber = segment.kind == SEGMENT_FIBER;
		size_t first = shadow_top(shadow);

		if (first == segment.marker) {
			shadow_pop(shadow, 0);
			continue;
		}
		while (first - 1 > index && first - 1 > segment.marker &&
		       !follows_gap(shadow, first, fiber))
			first--;

		bool leaves_fiber = fiber && index < segment.marker;
		bool own_stack = leaves_fiber || follows_gap(shadow, first, false);
		bool suspends = fiber ? leaves_fiber : shadow_site(shadow, first)->suspends;

		/* A jump within a fiber suspends nothing; its frames could pass for live. */
		if (own_stack || !fiber)
			keep_suspended(shadow, first, own_stack);
		while (shadow->frames.count > first)
			shadow_pop(shadow, EVENT_INFERRED | (suspends ? EVENT_SUSPENDED : 0));
	}
}

void shadow_suspend_above(struct shadow *shadow, size_t index)
{
	size_t end = index + 1;

	while (end < shadow->frames.count && shadow->frames.items[end].site)
		end++;
	shadow_abandon_above(shadow, end - 1);
	shadow->suspended->switches_stacks = true;
	if (shadow_top(shadow) > index)
		keep_suspended(shadow, index + 1, false);
	while (shadow_top(shadow) > index)
		shadow_pop(shadow, EVENT_SWITCHED);
}

void shadow_trim(struct shadow *shadow)
{
	while (shadow_top(shadow) && !vector_last(&shadow->frames).site)
		shadow_pop(shadow, 0);
}

static size_t segment_top(const struct shadow *shadow, size_t segment)
{
	return segment + 1 < shadow->segments.count ?
		       shadow->segments.items[segment + 1].marker - 1 :
		       shadow_top(shadow);
}

static bool segment_holds(const struct shadow *shadow, size_t segment, uint32_t position)
{
	const struct frame *frames = shadow->frames.items;
	size_t marker = shadow->segments.items[segment].marker, top = segment_top(shadow, segment);
	bool home = segment == 0;

	if (top == marker)
		return home;
	return height(position, frame_position(&frames[marker + 1])) <=
		       (home ? HOME_HEADROOM : 0) &&
	       height(frame_position(&frames[top]), position) <
		       (home && !shadow->suspended->switches_stacks ? FAR : NEAR);
}

void shadow_begin_segment(struct shadow *shadow, enum segment_kind kind, uint32_t position)
{
	for (size_t i = 1; i < shadow->segments.count; i++) {
		const struct segment *segment = &shadow->segments.items[i];

		if (segment->kind != kind || segment_top(shadow, i) == segment->marker)
			continue;

		/* A handler whose stack is in use again has left by a jump. */
		int64_t reuse = height(position,
				       frame_position(&shadow->frames.items[segment->marker + 1]));

		if (kind == SEGMENT_FIBER || (reuse >= 0 && reuse < NEAR))
			shadow_abandon_above(shadow, segment->marker - 1);
	}
	if (kind == SEGMENT_FIBER)
		shadow->suspended->switches_stacks = true;
	push_marker(shadow, kind);
}

bool shadow_move_to(struct shadow *shadow, uint32_t position)
{
	for (size_t segment = shadow->segments.count; segment--;) {
		if (!segment_holds(shadow, segment, position))
			continue;

		size_t top = segment_top(shadow, segment);

		while (shadow->frames.items[top].site &&
		       height(frame_base(shadow->frames.items, top), position) <= 0)
			top--;
		shadow_abandon_above(shadow, top);
		return false;
	}
	shadow_begin_segment(shadow, SEGMENT_FIBER, position);
	return true;
}

struct match shadow_match(const struct shadow *shadow, const struct query *query)
{
	struct match best = { .distance = NO_MATCH };

	for (size_t segment = shadow->segments.count; segment-- && best.distance;) {
		size_t first = shadow->segments.items[segment].marker + 1;
		struct match match = frames_match(shadow->context->table->sites.items,
						  shadow->frames.items + first,
						  segment_top(shadow, segment) + 1 - first, query);

		if (match.distance < best.distance)
			best = (struct match){ first + match.index, match.distance };
	}
	return best;
}

bool shadow_resume(struct shadow *shadow, const struct query *query, int64_t limit)
{
	struct site_table *table = shadow->context->table;
	AUTO_FREE struct suspended_stack *stack =
		suspended_take(shadow->suspended, table->sites.items, query, limit);

	if (!stack)
		return false;

	uint32_t position = frame_position(&stack->frames[0]);

	shadow->suspended->switches_stacks = true;
	if (!stack->fiber && !table->sites.items[stack->frames[0].site].suspends) {
		workers_exclude();
		table->sites.items[stack->frames[0].site].suspends = true;
	}
	if (stack->fiber)
		shadow_begin_segment(shadow, SEGMENT_FIBER, position);
	else
		/* An inlined or tail call goes back beside its host, not in its place. */
		shadow_move_to(shadow,
			       position - !!(stack->frames[0].key & (KEY_INLINED | KEY_TAIL)));
	if (!vector_last(&shadow->frames).site)
		stack->frames[0].key &= ~(uint64_t)KEY_INLINED;
	for (size_t i = 0; i < stack->count; i++)
		resume(shadow, stack->frames[i], suspended_arguments(stack));
	return true;
}

void shadow_inherit(struct shadow *shadow, const struct shadow *parent)
{
	assert(!shadow_top(shadow));
	for (size_t i = 1, segment = 1; i < parent->frames.count; i++) {
		if (parent->frames.items[i].site)
			resume(shadow, parent->frames.items[i],
			       cursor_over(parent->saved.items, parent->saved.count));
		else
			push_marker(shadow, parent->segments.items[segment++].kind);
	}
}

void shadow_unwind(struct shadow *shadow)
{
	while (shadow_top(shadow))
		shadow_pop(shadow, EVENT_INFERRED | EVENT_UNFINISHED);
}
