#include "trace/sideband.h"

void side_encoder_begin_item(struct side_encoder *encoder, uint64_t start, uint64_t end)
{
	struct side_summary *summary = &encoder->summary;

	if (!encoder->body.count)
		summary->first_time = summary->last_time = start;
	put_varint(&encoder->body, start - summary->last_time);
	summary->last_time = end;
}

void side_encoder_flush(struct side_encoder *encoder, struct trace_writer *writer,
			enum block_type type, uint32_t thread)
{
	if (!encoder->body.count)
		return;
	encoder->summary.thread = thread;
	trace_writer_put_side(writer, type, &encoder->summary, &encoder->body);
	encoder->summary.sequence++;
	encoder->body.count = 0;
}

void side_encoder_deinit(struct side_encoder *encoder)
{
	vector_deinit(&encoder->body);
}

void side_reader_init(struct side_reader *reader, struct trace *trace, const side_list *blocks)
{
	*reader = (struct side_reader){ trace, blocks, .rest = cursor_over(NULL, 0) };
}

void side_reader_deinit(struct side_reader *reader)
{
	vector_deinit(&reader->body);
}

bool side_reader_has_item(struct side_reader *reader, uint64_t from)
{
	struct trace *trace = reader->trace;

	while (!cursor_left(&reader->rest) && reader->next_block < reader->blocks->count) {
		const struct side_block *block = &reader->blocks->items[reader->next_block++];

		if (block->summary.last_time * trace->time_unit < from ||
		    !trace_read_body(trace, block->body_offset, block->body_size,
				     block->body_checksum))
			continue;
		reader->body.count = 0;
		put_bytes(&reader->body, trace->body.items, trace->body.count);
		reader->rest = cursor_over(reader->body.items, reader->body.count);
		reader->time = block->summary.first_time;
	}
	return cursor_left(&reader->rest);
}

bool side_reader_advance(struct side_reader *reader, uint64_t gap, uint64_t length)
{
	const struct side_block *block = &reader->blocks->items[reader->next_block - 1];
	uint64_t room = block->summary.last_time - reader->time;

	if (reader->rest.overrun || gap > room || length > room - gap) {
		trace_note_damage(reader->trace, block->body_offset);
		reader->rest = cursor_over(NULL, 0);
		return false;
	}
	reader->time += gap + length;
	return true;
}
