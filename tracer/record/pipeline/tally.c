#include "record/pipeline/tally.h"

#include <assert.h>
#include <sys/param.h>

void tally_thread_stop(struct tally_thread *thread)
{
	vector_deinit(&thread->frames);
	vector_deinit(&thread->is_open);
	thread->time = 0;
}

static void advance(struct tally_thread *thread, uint64_t time)
{
	time = MAX(time, thread->time);
	if (thread->frames.count)
		thread->tally->rows.items[vector_last(&thread->frames).function].self +=
			time - thread->time;
	thread->time = time;
}

static void enter(struct tally_thread *thread, const struct event *event)
{
	uint32_t function = thread->tally->symbolizer->site_functions.items[event->site];

	if (function >= thread->is_open.count) {
		vector_grow(&thread->is_open, (size_t)function + 1);
		vector_grow(&thread->tally->rows, (size_t)function + 1);
	}
	thread->tally->rows.items[function].calls += !(event->flags & EVENT_RESUMED);
	vector_push(
		&thread->frames,
		(struct tally_frame){ function, !thread->is_open.items[function], thread->time });
	thread->is_open.items[function] = true;
}

static void leave(struct tally_thread *thread)
{
	const struct tally_frame *frame = &thread->frames.items[--thread->frames.count];

	if (!frame->is_outermost)
		return;
	thread->is_open.items[frame->function] = false;
	thread->tally->rows.items[frame->function].total += thread->time - frame->since;
}

void tally_take(struct stage *stage, struct event *events, size_t count, struct cursor *annotations)
{
	struct tally_thread *thread = STAGE_OWNER(stage, struct tally_thread, stage);

	for (const struct event *event = events; thread->tally->is_on && event < events + count;
	     event++) {
		if (event->flags & EVENT_PAUSE)
			continue;
		advance(thread, event->time);
		if (event->site)
			enter(thread, event);
		else if (thread->frames.count)
			leave(thread);
	}
	stage_pass_on(stage, events, count, annotations);
}

void tally_thread_start(struct tally_thread *thread, const index_list *sites, uint64_t time)
{
	assert(!thread->frames.count);
	thread->time = sites->count ? time : 0;
	for (size_t i = sites->count; i--;)
		enter(thread, &(struct event){ .site = sites->items[i], .flags = EVENT_RESUMED });
}

void tally_settle(struct tally_thread *thread, uint64_t time)
{
	advance(thread, time);
	vector_each(frame, &thread->frames) {
		if (frame->is_outermost)
			thread->tally->rows.items[frame->function].total +=
				thread->time - frame->since;
		frame->since = thread->time;
	}
}
