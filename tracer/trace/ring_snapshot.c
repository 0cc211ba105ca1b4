#include "trace/ring_snapshot.h"

#include <sys/param.h>

#include "trace/encoder.h"
#include "trace/samples.h"

static uint64_t start_of(const struct ring_block *block)
{
	return (block->type == BLOCK_EVENTS ? block->events.first_time : block->side.first_time)
	       << TRACE_TIME_SHIFT;
}

bool excerpt_is_empty(const struct excerpt *excerpt)
{
	const struct ring_track *track = excerpt->track;
	bool has_later_events = false;

	if (track->lost_until > excerpt->until)
		return true;
	for (const struct ring_block *block = track->first; block; block = block->next) {
		if (start_of(block) <= excerpt->until)
			return false;
		has_later_events |= block->type == BLOCK_EVENTS;
	}
	if (has_later_events)
		return !track->has_lost;
	return !excerpt->open_count &&
	       (!excerpt->undecided_count || excerpt->undecided->time > excerpt->until);
}

static void note_span(struct excerpt *excerpt, uint64_t first, uint64_t last)
{
	excerpt->first_time = MIN(excerpt->first_time, first);
	excerpt->last_time = MAX(excerpt->last_time, last);
}

static void put_event(struct excerpt *excerpt, struct encoder *encoder, struct event event)
{
	encoder_add(encoder, &event, 1, &excerpt->annotations, ENCODER_BLOCK_EVENTS);
	note_span(excerpt, event.time, event.time);
}

static void resume(struct excerpt *excerpt, struct encoder *encoder, const uint32_t *sites,
		   size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_event(excerpt, encoder,
			  (struct event){ .time = excerpt->track->lost_until,
					  .site = sites[i],
					  .flags = EVENT_RESUMED });
	encoder_flush(encoder);
}

static void copy_block(struct excerpt *excerpt, struct encoder *encoder,
		       const struct ring_block *block)
{
	AUTO_FREE byte_buffer head = { 0 };
	struct event_summary summary = block->events;

	summary.thread = encoder->summary.thread;
	summary.sequence = encoder->summary.sequence++;
	event_summary_put(&head, &summary);
	trace_writer_put_block(encoder->writer, BLOCK_EVENTS, &head,
			       &(byte_buffer){ (uint8_t *)block->body, block->size, block->size });
	encoder->writer->calls_written += summary.calls;
	encoder->unchanged = summary.least_depth;
	note_span(excerpt, start_of(block), summary.last_time << TRACE_TIME_SHIFT);
}

static void set_open(struct encoder *encoder, const uint32_t *sites, size_t count)
{
	encoder->stack.count = 0;
	for (size_t i = 0; i < count; i++)
		vector_push(&encoder->stack, sites[i]);
}

/* A call that hangs is one that a time filter has yet to decide on. */
static void put_undecided(struct excerpt *excerpt, struct encoder *encoder)
{
	for (size_t i = 0; i < excerpt->undecided_count; i++) {
		struct event event = excerpt->undecided[i];

		if (event.time > excerpt->until)
			break;
		if ((event.flags & (EVENT_PAUSE | EVENT_MARK)) != EVENT_PAUSE)
			put_event(excerpt, encoder, event);
	}
}

static void write_events(struct excerpt *excerpt, struct encoder *encoder)
{
	AUTO_FREE site_stack stack = { 0 };
	bool has_begun = false, is_cut = false;

	vector_each(site, &excerpt->track->stack)
		vector_push(&stack, *site);
	for (const struct ring_block *block = excerpt->track->first; block; block = block->next) {
		if (block->type != BLOCK_EVENTS)
			continue;
		if (!is_cut)
			site_stack_advance(&stack, block);
		if (!has_begun)
			resume(excerpt, encoder, stack.items, stack.count);
		has_begun = true;
		is_cut |= start_of(block) > excerpt->until;
		if (is_cut)
			excerpt->later_calls += block->events.calls;
		else
			copy_block(excerpt, encoder, block);
	}
	if (!has_begun)
		resume(excerpt, encoder, excerpt->open, excerpt->open_count);
	if (is_cut) {
		set_open(encoder, stack.items, stack.count);
	} else {
		set_open(encoder, excerpt->open, excerpt->open_count);
		put_undecided(excerpt, encoder);
	}
	while (encoder->stack.count)
		put_event(excerpt, encoder,
			  (struct event){ .time = MAX(excerpt->until, excerpt->last_time),
					  .flags = EVENT_INFERRED | EVENT_UNFINISHED });
	encoder_flush(encoder);
}

/* Waits and samples are cut to the span of the events, since their blocks end elsewhere. */
struct side_copy {
	struct trace_writer *file;
	enum block_type type;
	uint32_t thread;
	uint64_t from, until;
	struct side_encoder encoder;
};

static void flush_side(struct side_copy *copy)
{
	side_encoder_flush(&copy->encoder, copy->file, copy->type, copy->thread);
}

static void put_wait(struct side_copy *copy, struct wait wait)
{
	wait_put(&copy->encoder, (struct wait){ MAX(wait.start, copy->from),
						MIN(wait.end, copy->until), wait.kind });
}

static void copy_side_block(struct side_copy *copy, const struct ring_block *block)
{
	struct cursor body = cursor_over(block->body, block->size);

	for (uint64_t time = start_of(block); cursor_left(&body);) {
		time += take_varint(&body) << TRACE_TIME_SHIFT;
		if (copy->type == BLOCK_WAITS) {
			const uint64_t word = take_varint(&body), start = time;

			time += word >> 1 << TRACE_TIME_SHIFT;
			put_wait(copy, (struct wait){ start, time,
						      word & 1 ? PAUSE_PREEMPTED : PAUSE_BLOCKED });
		} else {
			struct sample sample = { time,
						 .sampled_address = (uint32_t)take_varint(&body) };

			sample.counter = (uint32_t)take_varint(&body);
			sample.weight = take_varint(&body);
			if (time >= copy->from && time <= copy->until)
				sample_put(&copy->encoder, sample);
		}
		if (side_encoder_is_full(&copy->encoder))
			flush_side(copy);
	}
}

static void write_side(struct excerpt *excerpt, struct trace_writer *file, uint32_t thread,
		       enum block_type type)
{
	struct side_copy copy = { file, type, thread, excerpt->track->lost_until,
				  .until = MAX(excerpt->until, excerpt->last_time) };

	for (const struct ring_block *block = excerpt->track->first; block; block = block->next) {
		if (block->type != type || start_of(block) > copy.until)
			continue;
		copy_side_block(&copy, block);
		if (type == BLOCK_SAMPLES)
			note_span(excerpt, MAX(start_of(block), copy.from), 0);
	}
	if (type == BLOCK_WAITS && excerpt->is_waiting)
		put_wait(&copy, excerpt->wait);
	flush_side(&copy);
	side_encoder_deinit(&copy.encoder);
}

void excerpt_write(struct excerpt *excerpt, struct trace_writer *file, uint32_t thread)
{
	CLEANUP(encoder_deinit) struct encoder encoder;
	const uint64_t calls_before = file->calls_written;

	excerpt->first_time = UINT64_MAX;
	encoder_init(&encoder, file, thread);
	write_events(excerpt, &encoder);
	excerpt->calls = file->calls_written - calls_before;
	write_side(excerpt, file, thread, BLOCK_WAITS);
	write_side(excerpt, file, thread, BLOCK_SAMPLES);
}
