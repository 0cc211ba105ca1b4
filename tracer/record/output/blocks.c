#include "record/output/blocks.h"

#include <sys/param.h>

#include "base/workers.h"

/*
 * The live threads share this many, so more threads make smaller blocks and not a larger recorder.
 */
#define BUFFERED_EVENTS (4 << 20)
#define MIN_BLOCK_EVENTS 1024
/* Blocks shrink with the writer's quota, so that what is buffered still fits. */
#define QUOTA_PER_EVENT 8

struct encoded_thread {
	struct encoder encoder;
	struct sideband_encoder waits;
	size_t block_events; /* 0 before the first batch */
	uint64_t sized_block; /* the number of the block that this size was found for */
	bool is_refused;
	bool is_cut; /* its calls have been ended where the output stopped */
};

static void begin_thread(struct output_thread *thread)
{
	thread->state = NEW(struct encoded_thread);
	encoder_init(blocks_encoder(thread), thread->output->writer, thread->number);
}

struct encoder *blocks_encoder(const struct output_thread *thread)
{
	return &((struct encoded_thread *)thread->state)->encoder;
}

static void consult_writer(const struct output_thread *thread, struct encoded_thread *state)
{
	const struct output *output = thread->output;
	const size_t all =
		MIN(BUFFERED_EVENTS, trace_writer_quota(output->writer) / QUOTA_PER_EVENT);

	state->block_events = MAX(all / (output->threads.count + 1), MIN_BLOCK_EVENTS);
	state->sized_block = state->encoder.summary.sequence;
	state->is_refused = trace_writer_has_refused(output->writer, thread->number);
}

static bool admit_batch(struct output_thread *thread)
{
	struct encoded_thread *state = thread->state;

	if (worker_is_alone()) {
		consult_writer(thread, state);
	} else if (!state->block_events || state->sized_block != state->encoder.summary.sequence) {
		workers_lock();
		consult_writer(thread, state);
		workers_unlock();
	}
	return !state->is_cut && !state->is_refused;
}

static void cut(struct encoded_thread *state, uint64_t time)
{
	struct event exit = { .time = time, .flags = EVENT_INFERRED | EVENT_UNFINISHED };
	struct cursor none = cursor_over(NULL, 0);

	for (size_t open = state->encoder.stack.count; open; open--)
		encoder_add(&state->encoder, &exit, 1, &none, MIN_BLOCK_EVENTS);
	encoder_flush(&state->encoder);
	state->is_cut = true;
}

static void write_events(struct output_thread *thread, const struct event *events, size_t count,
			 struct cursor *annotations)
{
	struct encoded_thread *state = thread->state;
	const uint64_t end = thread->output->stopped_at;
	size_t in_time = count;

	if (state->is_cut)
		return;
	while (end && in_time && events[in_time - 1].time > end)
		in_time--;
	if (in_time)
		encoder_add(&state->encoder, events, in_time, annotations, state->block_events);
	if (in_time < count)
		cut(state, end);
}

static void write_wait(struct output_thread *thread, struct wait wait)
{
	struct sideband_encoder *waits = &((struct encoded_thread *)thread->state)->waits;

	wait_put(waits, wait);
	if (sideband_encoder_is_full(waits))
		sideband_encoder_flush(waits, thread->output->writer, BLOCK_WAITS, thread->number);
}

static void flush_thread(struct output_thread *thread)
{
	struct encoded_thread *state = thread->state;

	encoder_flush(&state->encoder);
	sideband_encoder_flush(&state->waits, thread->output->writer, BLOCK_WAITS, thread->number);
}

static void end_thread(struct output_thread *thread)
{
	struct encoded_thread *state = thread->state;

	flush_thread(thread);
	encoder_deinit(&state->encoder);
	sideband_encoder_deinit(&state->waits);
	free(state);
}

const struct thread_ops block_thread_ops = { begin_thread, admit_batch,	 write_events,
					     write_wait,   flush_thread, end_thread };
