/* A stage of a thread's pipeline takes batches of events, and gives batches to the next stage. */
#pragma once

#include <assert.h>

#include "base/bytes.h"
#include "trace/event.h"

struct stage;

/*
 * The count is never 0. The annotations are those of the annotated events, in order. Up to the
 * filter, the events lie at the start of the event_batch, which the stage may overwrite.
 */
typedef void stage_function(struct stage *stage, struct event *events, size_t count,
			    struct cursor *annotations);

/* Only connect_stages in pipeline.c sets these. */
struct stage {
	stage_function *take;
	struct stage *next;
};

/* The struct that has the stage as this member. */
#define STAGE_OWNER(stage, type, member) ((type *)((char *)(stage)-offsetof(type, member)))

static inline void stage_pass_on(const struct stage *stage, struct event *events, size_t count,
				 struct cursor *annotations)
{
	assert(count && count <= EVENT_BATCH);
	stage->next->take(stage->next, events, count, annotations);
}

/* The one buffer that all stages of all streams use in turn, so that it stays in the cache. */
struct event_batch {
	struct event events[EVENT_BATCH];
	size_t count;
	byte_buffer annotations;
};

/* A stage that makes events of its own. It must flush before another emitter uses the batch. */
struct emitter {
	struct stage stage;
	struct event_batch *batch;
	uint64_t time; /* of the next event, in ticks */
};

void emit(struct emitter *emitter, uint32_t site, uint32_t flags);

/* Emits a copy of the event at its own time, and takes any annotations that it has. */
void emit_copy(struct emitter *emitter, const struct event *event, struct cursor *annotations);

void emitter_flush(struct emitter *emitter);

/* Input that a stage cannot pass on yet. All zero is empty. */
struct held_events {
	VECTOR(struct event) events;
	byte_buffer annotations;
};

/* Moves the batch's contents to the end of the held events, which frees the batch for output. */
void held_events_take(struct held_events *held, struct event_batch *batch);
void held_events_deinit(struct held_events *held);
