#include "analysis/events/event_stream.h"

/* Waits and annotations can make a stretch of any size, and a larger one is not stored. */
#define MAX_STORED_BYTES (4 << 20)
#define USUAL_STORED_BYTES (2 << 20)

struct batch_sizes {
	size_t events, recorded_times, annotations;
};

struct stored_stretch {
	VECTOR(struct batch_sizes) batches;
	VECTOR(struct event) events;
	VECTOR(uint64_t) recorded_times;
	byte_buffer annotations;
	size_t next_batch;
	struct batch_sizes given;
};

static bool store_stretch(const void *context, struct thread_reader *reader, void *result)
{
	struct stored_stretch *stored = result;

	stored->batches.count = stored->events.count = 0;
	stored->recorded_times.count = stored->annotations.count = stored->next_batch = 0;
	stored->given = (struct batch_sizes){ 0 };
	while (stored->events.count * sizeof(struct event) + stored->annotations.count <=
	       MAX_STORED_BYTES) {
		vector_reserve(&stored->events, RETIMED_BATCH);

		const size_t count =
			thread_reader_next(reader, stored->events.items + stored->events.count);

		if (!count)
			return true;
		stored->events.count += count;
		vector_push(&stored->batches,
			    (struct batch_sizes){ count, reader->recorded_times.count,
						  reader->annotations.count });
		vector_append(&stored->recorded_times, reader->recorded_times.items,
			      reader->recorded_times.count);
		vector_append(&stored->annotations, reader->annotations.items,
			      reader->annotations.count);
	}
	return false;
}

static void stored_stretch_deinit(void *result)
{
	struct stored_stretch *stored = result;

	vector_deinit(&stored->batches);
	vector_deinit(&stored->events);
	vector_deinit(&stored->recorded_times);
	vector_deinit(&stored->annotations);
}

void event_stream_init(struct event_stream *stream, const struct read_plan *plan, uint32_t thread)
{
	thread_reader_init(&stream->reader, plan, thread);
	stretches_init(&stream->stretches, plan, &stream->reader.thread, 1,
		       &(struct stretch_work){ store_stretch, stored_stretch_deinit,
					       .result_size = sizeof(struct stored_stretch),
					       .more_memory = USUAL_STORED_BYTES,
					       .most_events = BLOCK_MAX_EVENTS,
					       .is_stream = true });
	stream->stored = NULL;
}

void event_stream_deinit(struct event_stream *stream)
{
	stretches_deinit(&stream->stretches);
	thread_reader_deinit(&stream->reader);
}

static size_t give_stored(struct event_stream *stream, struct event *events)
{
	struct stored_stretch *stored = stream->stored;
	struct thread_reader *reader = &stream->reader;

	if (stored->next_batch == stored->batches.count)
		return 0;

	const struct batch_sizes sizes = stored->batches.items[stored->next_batch++];
	const struct event *from = stored->events.items + stored->given.events;
	const struct clock_shift shift = stream->stretches.shift;

	if (clock_is_recorded(&reader->plan.clock)) {
		memcpy(events, from, sizes.events * sizeof(*events));
	} else {
		for (size_t i = 0; i < sizes.events; i++) {
			events[i].time = shifted(&shift, from[i].time);
			events[i].plain_site = from[i].plain_site;
		}
	}
	reader->recorded_times.count = reader->annotations.count = 0;
	vector_append(&reader->recorded_times,
		      stored->recorded_times.items + stored->given.recorded_times,
		      sizes.recorded_times);
	vector_append(&reader->annotations, stored->annotations.items + stored->given.annotations,
		      sizes.annotations);
	stored->given.events += sizes.events;
	stored->given.recorded_times += sizes.recorded_times;
	stored->given.annotations += sizes.annotations;
	return sizes.events;
}

size_t event_stream_next(struct event_stream *stream, struct event *events)
{
	for (;;) {
		const size_t count = stream->stored ? give_stored(stream, events) :
						      thread_reader_next(&stream->reader, events);

		if (count || !thread_reader_has_more(&stream->reader))
			return count;
		stream->stored = stretches_next(&stream->stretches, &stream->reader);
	}
}
