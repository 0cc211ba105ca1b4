#include "record/pipeline/tally.h"

#include <sys/param.h>

#include "record/symbolize/symbolizer.h"

void tally_thread_deinit(struct tally_thread *thread)
{
	vector_deinit(&thread->frames);
	vector_deinit(&thread->is_open);
	thread->time = 0;
}

static void advance(struct running_tally *tally, struct tally_thread *thread, uint64_t time)
{
	time = MAX(time, thread->time);
	if (thread->frames.count)
		tally->rows.items[vector_last(&thread->frames).function].self +=
			time - thread->time;
	thread->time = time;
}

static void enter(struct running_tally *tally, struct tally_thread *thread,
		  const struct event *event)
{
	uint32_t function = tally->symbolizer->site_functions.items[event->site];

	if (function >= thread->is_open.count) {
		vector_grow(&thread->is_open, (size_t)function + 1);
		vector_grow(&tally->rows, (size_t)function + 1);
	}
	tally->rows.items[function].calls += !(event->flags & EVENT_RESUMED);
	vector_push(
		&thread->frames,
		(struct tally_frame){ function, !thread->is_open.items[function], thread->time });
	thread->is_open.items[function] = true;
}

static void leave(struct running_tally *tally, struct tally_thread *thread)
{
	const struct tally_frame *frame = &thread->frames.items[--thread->frames.count];

	if (!frame->is_outermost)
		return;
	thread->is_open.items[frame->function] = false;
	tally->rows.items[frame->function].total += thread->time - frame->since;
}

void tally_add(struct running_tally *tally, struct tally_thread *thread, const struct event *events,
	       size_t count)
{
	for (const struct event *event = events; event < events + count; event++) {
		if (event->flags & EVENT_PAUSE)
			continue;
		advance(tally, thread, event->time);
		if (event->site)
			enter(tally, thread, event);
		else if (thread->frames.count)
			leave(tally, thread);
	}
}

void tally_settle(struct running_tally *tally, struct tally_thread *thread, uint64_t time)
{
	advance(tally, thread, time);
	vector_each(frame, &thread->frames) {
		if (frame->is_outermost)
			tally->rows.items[frame->function].total += thread->time - frame->since;
		frame->since = thread->time;
	}
}
