#include "analysis/events/waiting.h"

#include <sys/param.h>

/*
 * This is three days. A few bytes can claim a wait of centuries, which would take hours to give
 * out.
 */
#define LONGEST_WAIT (1ULL << 48)

static void fetch(struct wait_merger *merger)
{
	merger->has_next =
		wait_take(&merger->waits, MAX(merger->from, merger->time), &merger->next);
	if (merger->has_next)
		merger->next.end = MIN(merger->next.end, merger->next.start + LONGEST_WAIT);
}

void wait_merger_init(struct wait_merger *merger, struct trace *trace, uint32_t thread,
		      uint64_t from)
{
	*merger = (struct wait_merger){ .from = from };
	sideband_reader_init(&merger->waits, trace, &trace->events.items[thread].waits);
	fetch(merger);
}

void wait_merger_deinit(struct wait_merger *merger)
{
	sideband_reader_deinit(&merger->waits);
	vector_deinit(&merger->held);
	vector_deinit(&merger->held_annotations);
}

void wait_merger_seek(struct wait_merger *merger, uint64_t time)
{
	merger->time = time;
	merger->begun = true;
	while (merger->has_next && wait_middle(&merger->next) < time)
		fetch(merger);
}

/* Returns how many events it has put out: 0 or 1. */
static size_t give_wait(struct wait_merger *merger, uint64_t limit, struct event *event)
{
	uint64_t start = MAX(merger->next.start, merger->time), end = MIN(merger->next.end, limit);
	uint64_t length = MIN(end - MIN(start, end), UINT32_MAX);

	if (length) {
		merger->time = start + length;
		*event = event_pause(merger->next.kind, merger->time, length);
	}
	if (start + length >= end) {
		merger->last_middle = wait_middle(&merger->next);
		fetch(merger);
	}
	return length != 0;
}

static void hold(struct wait_merger *merger, const struct event *events, size_t count,
		 const byte_buffer *annotations)
{
	merger->held.count = merger->given = merger->held_annotations.count = 0;
	vector_reserve(&merger->held, count);
	memcpy(merger->held.items, events, count * sizeof(*events));
	merger->held.count = count;
	if (annotations)
		put_bytes(&merger->held_annotations, annotations->items, annotations->count);
	merger->annotations =
		cursor_over(merger->held_annotations.items, merger->held_annotations.count);
}

static size_t give_held(struct wait_merger *merger, struct event *events, byte_buffer *annotations)
{
	const uint8_t *first = merger->annotations.at;
	size_t count = 0;

	while (count < EVENT_BATCH && merger->given < merger->held.count) {
		const struct event *event = &merger->held.items[merger->given];

		if (merger->has_next && wait_comes_before(&merger->next, event)) {
			count += give_wait(merger, event->time, &events[count]);
			continue;
		}
		if (event->flags & EVENT_ANNOTATED)
			take_counted(&merger->annotations);
		merger->time = event->time;
		merger->given++;
		events[count++] = *event;
	}
	if (annotations) {
		annotations->count = 0;
		put_bytes(annotations, first, (size_t)(merger->annotations.at - first));
	}
	return count;
}

size_t wait_merger_next(struct wait_merger *merger, struct reader *reader,
			struct event events[EVENT_BATCH])
{
	if (merger->given == merger->held.count) {
		size_t count = reader_next(reader, events);

		if (!count || !merger->has_next)
			return count;
		if (!merger->begun)
			merger->time = events->time;
		merger->begun = true;
		if (merger->next.start >= events[count - 1].time) {
			merger->time = events[count - 1].time;
			return count;
		}
		hold(merger, events, count, reader->annotations);
	}
	return give_held(merger, events, reader->annotations);
}

void clip_waits(struct event *events, size_t count, uint64_t end)
{
	if (!count || events[count - 1].time <= end)
		return;
	while (events->time <= end)
		events++;
	if (event_is_wait(events) && events->time - end < events->paused)
		*events = event_pause(event_pause_kind(events), end,
				      events->paused - (events->time - end));
}

size_t drop_waits(struct event *events, size_t count)
{
	size_t kept = 0;

	while (kept < count && !event_is_wait(&events[kept]))
		kept++;
	for (size_t i = kept; i < count; i++)
		if (!event_is_wait(&events[i]))
			events[kept++] = events[i];
	return kept;
}
