/* Reading an event's annotations, whatever bytes they hold. */
#pragma once

#include "trace/annotation.h"
#include "trace/event.h"
#include "trace/trace.h"

/* Takes the event's annotation items, if it has any, from the annotations of its batch. */
static inline struct cursor annotations_of(const struct event *event, struct cursor *batch)
{
	return event->flags & EVENT_ANNOTATED ? take_counted(batch) : cursor_over(NULL, 0);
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

/*
 * Takes the next site of an ANNOTATION_CALLERS item, or returns false. The site is always one of
 * the trace's.
 */
static inline bool take_caller(struct cursor *sites, const struct trace *trace, uint32_t *site)
{
	uint64_t number = take_varint(sites), stand_in = trace->sites.count - 1;

	*site = (uint32_t)(number && number < stand_in ? number : stand_in);
	return !sites->overrun;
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
