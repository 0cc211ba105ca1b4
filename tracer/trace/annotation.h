/*
 * Annotations are what an entry or exit with EVENT_ANNOTATED carries. Those of a batch of events
 * lie in a buffer beside the batch, in order: one counted run of items for each such event.
 */
#pragma once

#include "base/bytes.h"
#include "trace/event.h"

/* These values are stored in trace files. Readers skip kinds that they do not know. */
enum annotation_kind {
	ANNOTATION_ARGUMENT =
		1, /* text, as it is shown: 3, "abc" or O_RDONLY; ? if it is not known */
	ANNOTATION_RESULT, /* text, like an argument */
	ANNOTATION_COLOR, /* text: the colour's name */
	/* Varints: the sites of enclosing calls, shown or not, outermost first. */
	ANNOTATION_CALLERS,
	ANNOTATION_COROUTINE, /* a struct coroutine_entry, as varints */
	ANNOTATION_OPERAND, /* text, like an argument; a condition needed it, and it is not shown */
	ANNOTATION_NUMBER, /* text: the integer that the value before it gives by a name */
};

/* The limit for one event. */
#define MAX_ANNOTATION_BYTES (160 << 10)

struct annotation {
	enum annotation_kind kind;
	struct cursor bytes; /* they may come from a file, so they may be anything */
};

/* Takes the event's annotation items, if it has any, from the annotations of its batch. */
static inline struct cursor annotations_of(const struct event *event, struct cursor *batch)
{
	return event->flags & EVENT_ANNOTATED ? take_counted(batch) : cursor_over(NULL, 0);
}

static inline void annotation_put(byte_buffer *items, enum annotation_kind kind, const void *bytes,
				  size_t size)
{
	vector_push(items, (uint8_t)kind);
	put_counted(items, bytes, size);
}

static inline bool annotation_take(struct cursor *items, struct annotation *annotation)
{
	annotation->kind = take_byte(items);
	annotation->bytes = take_counted(items);
	return !items->overrun;
}

/* Moves past the next item of the kind. False if there is none before the end, or before damage. */
static inline bool annotation_find(struct cursor *items, enum annotation_kind kind,
				   struct annotation *found)
{
	while (cursor_left(items) && annotation_take(items, found))
		if (found->kind == kind)
			return true;
	return false;
}

/* A coroutine's whole call is an entry and an exit for each time that it runs. */
struct coroutine_entry {
	uint64_t task; /* from 1, in one recording; the coroutines that await each other share it */
	uint64_t call; /* from 1, in one thread */
	bool is_resumption; /* a generator that has arguments has only this */
};

static inline void annotation_put_coroutine(byte_buffer *items, struct coroutine_entry entry)
{
	vector_push(items, ANNOTATION_COROUTINE);

	const size_t start = begin_counted(items);

	put_varint(items, entry.task);
	put_varint(items, entry.call);
	put_varint(items, entry.is_resumption);
	end_counted(items, start);
}

/* Its task is 0 if the entry with these items is no coroutine's. */
static inline struct coroutine_entry coroutine_of(struct cursor items)
{
	struct coroutine_entry entry = { 0 };
	struct annotation item;

	if (annotation_find(&items, ANNOTATION_COROUTINE, &item)) {
		entry.task = take_varint(&item.bytes);
		entry.call = take_varint(&item.bytes);
		entry.is_resumption = take_varint(&item.bytes);
	}
	return entry;
}
