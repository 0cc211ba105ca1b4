/*
 * The shadow stack: the recorder's picture of one thread's open calls. Every change to it is output
 * as an event, so the output is balanced whatever is done here.
 *
 * It is made of segments, each on one machine stack: the thread's own, at most one fiber's, and
 * those of signal handlers. A marker frame begins each, so positions are never compared across
 * them.
 */
#pragma once

#include "record/pipeline/open_arguments.h"
#include "record/pipeline/site_table.h"
#include "record/pipeline/suspended.h"

/* Appends the annotations of a call's entry or exit, if it has any. The site is a shared index. */
typedef void annotator(void *argument, uint32_t site, bool at_exit, byte_buffer *items);

/* What a worker lends to the shadow stack that it is working on. */
struct shadow_context {
	struct site_table *table;
	struct event_batch batch;
	annotator *annotate; /* for the event in hand; or NULL */
	void *annotate_argument;
	byte_buffer items;
};

enum segment_kind {
	SEGMENT_HOME,
	SEGMENT_SIGNAL,
	SEGMENT_FIBER,
};

struct segment {
	size_t marker; /* index of its marker frame */
	enum segment_kind kind;
};

struct shadow {
	struct shadow_context *context;
	struct suspended *suspended;
	struct emitter out; /* the first stage of the pipeline */
	frame_list frames;
	VECTOR(struct segment) segments;
	struct open_arguments arguments; /* the next stage, if there are values */
	byte_buffer saved; /* the annotations that shadow_save_arguments has last given to frames */
};

void shadow_init(struct shadow *shadow, struct shadow_context *context,
		 struct suspended *suspended);
void shadow_deinit(struct shadow *shadow);

/* Adds any values to the event that was output last. The site is a shared index. */
void shadow_annotate(struct shadow *shadow, uint32_t site, bool at_exit);
static inline size_t shadow_top(const struct shadow *shadow)
{
	return shadow->frames.count - 1;
}

static inline const struct call_site *shadow_site(const struct shadow *shadow, size_t index)
{
	return &shadow->context->table->sites.items[shadow->frames.items[index].site];
}

void shadow_push(struct shadow *shadow, struct frame frame, uint32_t flags);
void shadow_pop(struct shadow *shadow, uint32_t flags);

/* Prepares the frames from this index on for being copied, together with shadow->saved. */
void shadow_save_arguments(struct shadow *shadow, size_t first);

/* Makes index the top. The calls above it end by inference, and are kept as suspended. */
void shadow_abandon_above(struct shadow *shadow, size_t index);

/* The same, for calls that are known to be suspended. */
void shadow_suspend_above(struct shadow *shadow, size_t index);

/* Drops segments in which every call has returned. */
void shadow_trim(struct shadow *shadow);

/* Begins a segment for an event at the position. A new fiber suspends the one before it. */
void shadow_begin_segment(struct shadow *shadow, enum segment_kind kind, uint32_t position);

/* Makes the top what lies just above the position, or else begins a fiber and returns true. */
bool shadow_move_to(struct shadow *shadow, uint32_t position);

/* The closest match among the open calls. */
struct match shadow_match(const struct shadow *shadow, const struct query *query);

/* Reopens a suspended stack if it has a match closer than limit, which is then the top. */
bool shadow_resume(struct shadow *shadow, const struct query *query, int64_t limit);

/* Gives an empty shadow the open calls of another, as resumed. */
void shadow_inherit(struct shadow *shadow, const struct shadow *parent);

/* Ends all open calls as unfinished. */
void shadow_unwind(struct shadow *shadow);
