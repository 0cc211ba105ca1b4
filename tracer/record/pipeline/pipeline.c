#include "record/pipeline/pipeline.h"

#include <sys/param.h>

#include "base/error.h"
#include "record/stream/stream.h"

/* Shared among the live streams: many threads make smaller blocks, not a larger recorder. */
#define BUFFERED_EVENTS (4 << 20)
#define MIN_BLOCK_EVENTS 1024
/* Blocks shrink with the room in the file, so that what is buffered still fits. */
#define ROOM_PER_EVENT 8

static void cut(struct stream *stream, uint64_t time)
{
	struct event exit = { .time = time, .flags = EVENT_INFERRED | EVENT_UNFINISHED };
	struct cursor none = cursor_over(NULL, 0);

	for (size_t open = stream->encoder.stack.count; open; open--)
		encoder_add(&stream->encoder, &exit, 1, &none, MIN_BLOCK_EVENTS);
	encoder_flush(&stream->encoder);
	stream->is_cut = true;
}

static void encode(struct stream *stream, const struct event *events, size_t count,
		   struct cursor *annotations)
{
	const struct recording *recording = stream->recording;
	const uint64_t end = recording->limit.stopped_at;
	size_t share = MIN(BUFFERED_EVENTS, stream->room / ROOM_PER_EVENT) /
		       (recording->streams.count + 1);
	size_t kept = count;

	if (stream->counted) {
		aggregate_add(stream, events, count);
		return;
	}
	if (stream->is_cut)
		return;
	while (end && kept && events[kept - 1].time > end)
		kept--;
	if (kept)
		encoder_add(&stream->encoder, events, kept, annotations,
			    MAX(share, MIN_BLOCK_EVENTS));
	if (kept < count)
		cut(stream, end);
}

/* Puts a pause before each event that follows dropped calls. */
static void encode_kept(struct stream *stream, const struct event *events, size_t count)
{
	const byte_buffer *bytes = &stream->recording->annotations;
	struct cursor annotations = cursor_over(bytes->items, bytes->count);
	const struct event *first = events, *end = events + count;

	while (!stream->last_kept && first < end &&
	       (first->flags & (EVENT_PAUSE | EVENT_MARK)) == EVENT_PAUSE)
		first++;

	if (first == end)
		return;

	uint64_t last = stream->last_kept;

	if (!last)
		stream->spent_before = accounting_until(&stream->spent, first->time);

	/* Most batches follow no dropped call, under a filter that keeps many. */
	if (stream->last_drop <= last) {
		encode(stream, first, (size_t)(end - first), &annotations);
		stream->last_kept = end[-1].time;
		stream->spent_after = accounting_until(&stream->spent, stream->last_kept);
		return;
	}

	for (const struct event *event = first; event < end; last = event++->time) {
		if (likely(event->time - last < MIN_PAUSE_GAP) || !last)
			continue;

		uint64_t ns = accounting_between(&stream->spent, last, event->time);

		if (ns < MIN_PAUSE_GAP / 2)
			continue;
		encode(stream, first, (size_t)(event - first), &annotations);
		first = event;
		for (struct event pause; ns; ns -= pause.paused) {
			pause = event_pause(PAUSE_IN_TRACER, event->time, ns);
			encode(stream, &pause, 1, &annotations);
		}
	}
	encode(stream, first, (size_t)(end - first), &annotations);
	stream->last_kept = last;
	stream->spent_after = accounting_until(&stream->spent, last);
}

void stream_write_events(void *argument, struct event *events, size_t count)
{
	struct stream *stream = argument;
	struct recording *recording = stream->recording;
	const byte_buffer *bytes = &recording->repair.context.annotations;
	struct cursor annotations = cursor_over(bytes->items, bytes->count);
	struct site_costs costs = { &recording->costs, recording->symbolizer.styles.items };

	if (stream->is_cut || trace_writer_has_refused(&recording->writer, stream->number))
		return;
	stream->room = trace_writer_quota(&recording->writer);
	timebase_convert(&recording->timebase, events, count, &stream->latest);
	accounting_add(&stream->spent, &costs, events, count, recording->actions.filters);
	if (!recording->actions.filters) {
		encode(stream, events, count, &annotations);
		return;
	}
	/* A time filter must judge the durations that a reader would. */
	if (recording->actions.setup.time || recording->actions.setup.actions & ACTION_TIME)
		for (size_t i = 0; i < count; i++)
			events[i].time &= -(1ULL << TRACE_TIME_SHIFT);
	actions_take_switches(&recording->actions, &recording->timebase);
	filter_feed(&stream->filter, events, count, annotations);

	uint64_t last_fed = events[count - 1].time, dropped = filter_dropped(&stream->filter);

	if (dropped != stream->dropped)
		stream->last_drop = last_fed;
	stream->dropped = dropped;
	while ((count = filter_take(&stream->filter, events, &recording->annotations)))
		encode_kept(stream, events, count);
}
