#include "trace/waits.h"

#include <sys/param.h>

void wait_encoder_add(struct wait_encoder *encoder, struct wait wait)
{
	struct wait_summary *summary = &encoder->summary;
	uint64_t start = MAX(wait.start >> TRACE_TIME_SHIFT, summary->last_time);
	uint64_t end = wait.end >> TRACE_TIME_SHIFT;

	if (end <= start)
		return;
	if (!encoder->body.count)
		summary->first_time = summary->last_time = start;
	put_varint(&encoder->body, start - summary->last_time);
	put_varint(&encoder->body, (end - start) << 1 | (wait.kind == PAUSE_PREEMPTED));
	summary->last_time = end;
}

void wait_encoder_flush(struct wait_encoder *encoder, struct trace_writer *writer, uint32_t thread)
{
	if (!encoder->body.count)
		return;
	encoder->summary.thread = thread;
	trace_writer_put_waits(writer, &encoder->summary, &encoder->body);
	encoder->summary.sequence++;
	encoder->body.count = 0;
}

void wait_encoder_deinit(struct wait_encoder *encoder)
{
	vector_deinit(&encoder->body);
}

void wait_reader_init(struct wait_reader *reader, struct trace *trace, uint32_t thread)
{
	*reader = (struct wait_reader){ .trace = trace,
					.thread = &trace->events.items[thread],
					.rest = cursor_over(NULL, 0) };
}

void wait_reader_deinit(struct wait_reader *reader)
{
	vector_deinit(&reader->body);
}

static bool open_next_block(struct wait_reader *reader, uint64_t after)
{
	struct trace *trace = reader->trace;

	while (reader->next_block < reader->thread->waits.count) {
		const struct wait_block *block = &reader->thread->waits.items[reader->next_block++];

		if (block->summary.last_time * trace->time_unit <= after ||
		    !trace_read_body(trace, block->body_offset, block->body_size,
				     block->body_checksum))
			continue;
		reader->body.count = 0;
		put_bytes(&reader->body, trace->body.items, trace->body.count);
		reader->rest = cursor_over(reader->body.items, reader->body.count);
		reader->time = block->summary.first_time;
		return true;
	}
	return false;
}

bool wait_reader_next(struct wait_reader *reader, uint64_t after, struct wait *wait)
{
	const uint64_t unit = reader->trace->time_unit;

	while (cursor_left(&reader->rest) || open_next_block(reader, after)) {
		const struct wait_block *block =
			&reader->thread->waits.items[reader->next_block - 1];
		uint64_t gap = take_varint(&reader->rest), word = take_varint(&reader->rest);
		uint64_t room = block->summary.last_time - reader->time, length = word >> 1;

		if (reader->rest.overrun || gap > room || length > room - gap) {
			trace_note_damage(reader->trace, block->body_offset);
			reader->rest = cursor_over(NULL, 0);
			continue;
		}
		reader->time += gap + length;
		*wait = (struct wait){ (reader->time - length) * unit, reader->time * unit,
				       word & 1 ? PAUSE_PREEMPTED : PAUSE_BLOCKED };
		if (wait->end > after)
			return true;
	}
	return false;
}
