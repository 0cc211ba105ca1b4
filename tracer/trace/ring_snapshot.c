#include "trace/ring_snapshot.h"

#include <sys/param.h>

#include "trace/encoder.h"
#include "trace/samples.h"

static uint64_t start_of(const struct ring_block *block)
{
	return (block->type == BLOCK_EVENTS ? block->events.first_time : block->sideband.first_time)
	       << TRACE_TIME_SHIFT;
}

bool ring_snapshot_is_empty(const struct ring_snapshot *part)
{
	const struct ring_track *track = part->track;
	bool has_later_events = false;

	if (track->lost_until > part->until)
		return true;
	for (const struct ring_block *block = track->first; block; block = block->next) {
		if (start_of(block) <= part->until)
			return false;
		has_later_events |= block->type == BLOCK_EVENTS;
	}
	if (has_later_events)
		return !track->has_lost;
	return !part->open_count && (!part->undecided_count || part->undecided->time > part->until);
}

static void note_span(struct ring_snapshot *part, uint64_t first, uint64_t last)
{
	part->first_time = MIN(part->first_time, first);
	part->last_time = MAX(part->last_time, last);
}

static void put_event(struct ring_snapshot *part, struct encoder *encoder, struct event event)
{
	encoder_add(encoder, &event, 1, &part->annotations, ENCODER_BLOCK_EVENTS);
	note_span(part, event.time, event.time);
}

static void resume(struct ring_snapshot *part, struct encoder *encoder, const uint32_t *sites,
		   size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_event(part, encoder,
			  (struct event){ .time = part->track->lost_until,
					  .site = sites[i],
					  .flags = EVENT_RESUMED });
	encoder_flush(encoder);
}

static void copy_block(struct ring_snapshot *part, struct encoder *encoder,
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
	note_span(part, start_of(block), summary.last_time << TRACE_TIME_SHIFT);
}

static void set_open(struct encoder *encoder, const uint32_t *sites, size_t count)
{
	encoder->stack.count = 0;
	for (size_t i = 0; i < count; i++)
		vector_push(&encoder->stack, sites[i]);
}

/* A call that hangs is one that a time filter has yet to decide on. */
static void put_undecided(struct ring_snapshot *part, struct encoder *encoder)
{
	for (size_t i = 0; i < part->undecided_count; i++) {
		struct event event = part->undecided[i];

		if (event.time > part->until)
			break;
		if ((event.flags & (EVENT_PAUSE | EVENT_MARK)) != EVENT_PAUSE)
			put_event(part, encoder, event);
	}
}

static void write_events(struct ring_snapshot *part, struct encoder *encoder)
{
	AUTO_FREE site_stack stack = { 0 };
	bool has_begun = false, is_cut = false;

	vector_each(site, &part->track->stack)
		vector_push(&stack, *site);
	for (const struct ring_block *block = part->track->first; block; block = block->next) {
		if (block->type != BLOCK_EVENTS)
			continue;
		if (!is_cut)
			site_stack_advance(&stack, block);
		if (!has_begun)
			resume(part, encoder, stack.items, stack.count);
		has_begun = true;
		is_cut |= start_of(block) > part->until;
		if (is_cut)
			part->later_calls += block->events.calls;
		else
			copy_block(part, encoder, block);
	}
	if (!has_begun)
		resume(part, encoder, part->open, part->open_count);
	if (is_cut) {
		set_open(encoder, stack.items, stack.count);
	} else {
		set_open(encoder, part->open, part->open_count);
		put_undecided(part, encoder);
	}
	while (encoder->stack.count)
		put_event(part, encoder,
			  (struct event){ .time = MAX(part->until, part->last_time),
					  .flags = EVENT_INFERRED | EVENT_UNFINISHED });
	encoder_flush(encoder);
}

/* Waits and samples are cut to the span of the events, since their blocks end elsewhere. */
struct sideband_copy {
	struct trace_writer *file;
	enum block_type type;
	uint32_t thread;
	uint64_t from, until;
	struct sideband_encoder encoder;
};

static void flush_sideband(struct sideband_copy *copy)
{
	sideband_encoder_flush(&copy->encoder, copy->file, copy->type, copy->thread);
}

static void put_wait(struct sideband_copy *copy, struct wait wait)
{
	wait_put(&copy->encoder, (struct wait){ MAX(wait.start, copy->from),
						MIN(wait.end, copy->until), wait.kind });
}

static void copy_sideband_block(struct sideband_copy *copy, const struct ring_block *block)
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
		if (sideband_encoder_is_full(&copy->encoder))
			flush_sideband(copy);
	}
}

static void write_sideband(struct ring_snapshot *part, struct trace_writer *file, uint32_t thread,
			   enum block_type type)
{
	struct sideband_copy copy = { file, type, thread, part->track->lost_until,
				      .until = MAX(part->until, part->last_time) };

	for (const struct ring_block *block = part->track->first; block; block = block->next) {
		if (block->type != type || start_of(block) > copy.until)
			continue;
		copy_sideband_block(&copy, block);
		if (type == BLOCK_SAMPLES)
			note_span(part, MAX(start_of(block), copy.from), 0);
	}
	if (type == BLOCK_WAITS && part->is_waiting)
		put_wait(&copy, part->wait);
	flush_sideband(&copy);
	sideband_encoder_deinit(&copy.encoder);
}

void ring_snapshot_write(struct ring_snapshot *part, struct trace_writer *file, uint32_t thread)
{
	CLEANUP(encoder_deinit) struct encoder encoder;
	const uint64_t calls_before = file->calls_written;

	part->first_time = UINT64_MAX;
	encoder_init(&encoder, file, thread);
	write_events(part, &encoder);
	part->calls = file->calls_written - calls_before;
	write_sideband(part, file, thread, BLOCK_WAITS);
	write_sideband(part, file, thread, BLOCK_SAMPLES);
}
