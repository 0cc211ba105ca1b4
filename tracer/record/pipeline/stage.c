#include "record/pipeline/stage.h"

#include <assert.h>
#include <ftr/protocol.h>

void emitter_flush(struct emitter *emitter)
{
	struct event_batch *batch = emitter->batch;
	struct cursor annotations = cursor_over(batch->annotations.items, batch->annotations.count);

	if (batch->count)
		stage_pass_on(&emitter->stage, batch->events, batch->count, &annotations);
	batch->count = batch->annotations.count = 0;
}

void emit(struct emitter *emitter, uint32_t site, uint32_t flags)
{
	struct event_batch *batch = emitter->batch;

	if (batch->count == EVENT_BATCH)
		emitter_flush(emitter);
	batch->events[batch->count++] =
		(struct event){ .time = emitter->time, .site = site, .flags = flags };
}

void emit_copy(struct emitter *emitter, const struct event *event, struct cursor *annotations)
{
	emitter->time = event->time;
	emit(emitter, event->site, event->flags);
	if (event->flags & EVENT_ANNOTATED) {
		struct cursor items = take_counted(annotations);

		put_counted(&emitter->batch->annotations, items.at, cursor_left(&items));
	}
}

void held_events_take(struct held_events *held, struct event_batch *batch)
{
	assert(batch->count);
	vector_append(&held->events, batch->events, batch->count);
	vector_append(&held->annotations, batch->annotations.items, batch->annotations.count);
	batch->count = batch->annotations.count = 0;
}

void held_events_deinit(struct held_events *held)
{
	vector_deinit(&held->events);
	vector_deinit(&held->annotations);
}
