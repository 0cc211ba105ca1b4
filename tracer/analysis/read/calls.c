#include "analysis/read/calls.h"

#include <sys/param.h>

#include "base/error.h"

void call_reader_init(struct call_reader *reader, const struct selection *selection,
		      const struct grouping *grouping)
{
	*reader = (struct call_reader){
		.selection = selection,
		.groups = grouping ? grouping->by_function : NULL,
		.nesting = NEW_ARRAY(uint32_t, grouping ? grouping->groups.count :
							  selection->names.functions.count),
	};
}

void call_reader_deinit(struct call_reader *reader)
{
	if (reader->is_reading)
		selection_reader_deinit(&reader->reader);
	vector_deinit(&reader->callers);
	free(reader->nesting);
}

static bool refill(struct call_reader *reader)
{
	const struct selection *selection = reader->selection;

	for (; reader->thread < selection->threads.count; reader->thread++) {
		if (!reader->is_reading)
			selection_reader_init(&reader->reader, selection,
					      selection->threads.items[reader->thread]);
		reader->next = 0;
		reader->count = selection_read_sites(&reader->reader, reader->events);
		reader->is_reading = reader->count;
		if (reader->count)
			return true;
		selection_reader_deinit(&reader->reader);
		reader->now = (struct stretch){ 0 };
		memset(reader->waits, 0, sizeof(reader->waits));
	}
	return false;
}

/* Waits are timed by the kernel and calls by the hooks, so a wait may seem not to fit its gap. */
static void advance(struct call_reader *reader, uint64_t time)
{
	uint64_t gap = time - reader->now.time, blocked = MIN(reader->waits[PAUSE_BLOCKED], gap);

	reader->now.time = time;
	reader->now.blocked += blocked;
	reader->now.preempted += MIN(reader->waits[PAUSE_PREEMPTED], gap - blocked);
	reader->waits[PAUSE_BLOCKED] = reader->waits[PAUSE_PREEMPTED] = 0;
}

static void enter(struct call_reader *reader, const struct event *event)
{
	uint32_t function = reader->selection->names.by_site[event->site];
	uint32_t row = reader->groups ? reader->groups[function] : function;

	vector_push(&reader->callers, (struct call){ .site = event->site,
						     .flags = event->flags,
						     .row = row,
						     .is_outermost = !reader->nesting[row]++,
						     .start = reader->now });
}

/* While a call is open, its self holds what its callees have taken. */
static void leave(struct call_reader *reader, struct call *call)
{
	*call = reader->callers.items[--reader->callers.count];
	call->total = stretch_minus(reader->now, call->start);
	call->self = stretch_minus(call->total, call->self);
	reader->nesting[call->row]--;
	if (reader->callers.count)
		vector_last(&reader->callers).self =
			stretch_plus(vector_last(&reader->callers).self, call->total);
}

bool call_reader_next(struct call_reader *reader, struct call *call)
{
	while (reader->next < reader->count || refill(reader)) {
		const struct event *event = &reader->events[reader->next++];

		if (unlikely(event->flags & EVENT_PAUSE)) {
			reader->waits[event_pause_kind(event)] += event->paused;
			continue;
		}
		advance(reader, event->time);
		if (!event->site) {
			leave(reader, call);
			return true;
		}
		enter(reader, event);
	}
	return false;
}
