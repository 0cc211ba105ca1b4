#include "analysis/read/calls.h"

#include <assert.h>

#include "analysis/read/annotations.h"
#include "base/error.h"

void call_reader_init(struct call_reader *reader, const struct selection *selection, unsigned flags)
{
	*reader = (struct call_reader){ .selection = selection,
					.flags = flags,
					.nesting = NEW_ARRAY(uint32_t,
							     selection->names.functions.count) };
	vector_reserve(&reader->arguments, 1);
}

void call_reader_deinit(struct call_reader *reader)
{
	if (reader->is_reading)
		selection_reader_deinit(&reader->reader);
	vector_deinit(&reader->callers);
	vector_deinit(&reader->arguments);
	free(reader->nesting);
}

static bool refill(struct call_reader *reader)
{
	const struct selection *selection = reader->selection;

	for (; reader->thread < selection->threads.count; reader->thread++) {
		if (!reader->is_reading)
			selection_reader_init(&reader->reader, selection,
					      selection->threads.items[reader->thread],
					      reader->flags);
		reader->next = 0;
		reader->count = selection_read_sites(&reader->reader, reader->events);
		reader->annotations = cursor_over(reader->reader.annotations.items,
						  reader->reader.annotations.count);
		reader->is_reading = reader->count;
		if (reader->count)
			return true;
		assert(!reader->callers.count);
		selection_reader_deinit(&reader->reader);
	}
	return false;
}

static void enter(struct call_reader *reader, const struct event *event, struct cursor items)
{
	const uint32_t function = reader->selection->names.by_site[event->site];

	vector_push(&reader->callers,
		    (struct call){ .number = ++reader->entries,
				   .site = event->site,
				   .function = function,
				   .flags = event->flags,
				   .is_outermost = !reader->nesting[function]++,
				   .start = event->time,
				   .total = -selection_duration_time(&reader->reader, event->time),
				   .blocked = -reader->blocked,
				   .preempted = -reader->preempted,
				   .arguments = reader->arguments.count });
	if (cursor_left(&items))
		put_bytes(&reader->arguments, items.at, cursor_left(&items));
}

static void leave(struct call_reader *reader, const struct event *event, struct call *call)
{
	*call = reader->callers.items[--reader->callers.count];
	call->flags |= event->flags;
	call->end = event->time;
	call->own_end = selection_duration_time(&reader->reader, event->time);
	call->total += call->own_end;
	call->self += call->total;
	call->blocked += reader->blocked;
	call->preempted += reader->preempted;
	if (reader->callers.count)
		vector_last(&reader->callers).self -= call->total;
	reader->nesting[call->function]--;
	reader->entry_items = cursor_over(reader->arguments.items + call->arguments,
					  reader->arguments.count - call->arguments);
	reader->arguments.count = call->arguments;
}

static void add_wait(struct call_reader *reader, const struct event *pause)
{
	if (event_pause_kind(pause) == PAUSE_BLOCKED)
		reader->blocked += selection_wait_duration(&reader->reader, *pause);
	else if (event_pause_kind(pause) == PAUSE_PREEMPTED)
		reader->preempted += selection_wait_duration(&reader->reader, *pause);
}

bool call_reader_next(struct call_reader *reader, struct call *call)
{
	while (reader->next < reader->count || refill(reader)) {
		const struct event *event = &reader->events[reader->next++];

		if (unlikely(event->flags & EVENT_PAUSE)) {
			add_wait(reader, event);
			continue;
		}
		reader->exit_items = annotations_of(event, &reader->annotations);
		if (!event->site) {
			leave(reader, event, call);
			return true;
		}
		enter(reader, event, reader->exit_items);
	}
	return false;
}
