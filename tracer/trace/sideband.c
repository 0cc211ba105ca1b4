#include "trace/sideband.h"

void sideband_encoder_begin_item(struct sideband_encoder *encoder, uint64_t start, uint64_t end)
{
	struct sideband_summary *summary = &encoder->summary;

	if (!encoder->body.count)
		summary->first_time = summary->last_time = start;
	put_varint(&encoder->body, start - summary->last_time);
	summary->last_time = end;
}

void sideband_encoder_flush(struct sideband_encoder *encoder, struct trace_writer *writer,
			    enum block_type type, uint32_t thread)
{
	if (!encoder->body.count)
		return;
	encoder->summary.thread = thread;
	trace_writer_put_sideband(writer, type, &encoder->summary, &encoder->body);
	encoder->summary.sequence++;
	encoder->body.count = 0;
}

void sideband_encoder_deinit(struct sideband_encoder *encoder)
{
	vector_deinit(&encoder->body);
}

void sideband_reader_init(struct sideband_reader *reader, struct trace *trace,
			  const sideband_list *blocks)
{
	*reader = (struct sideband_reader){ trace, blocks, .rest = cursor_over(NULL, 0) };
}

void sideband_reader_deinit(struct sideband_reader *reader)
{
	vector_deinit(&reader->body);
}

bool sideband_reader_has_item(struct sideband_reader *reader, uint64_t from)
{
	struct trace *trace = reader->trace;

	while (!cursor_left(&reader->rest) && reader->next_block < reader->blocks->count) {
		const struct sideband_block *block = &reader->blocks->items[reader->next_block++];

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

bool sideband_reader_advance(struct sideband_reader *reader, uint64_t gap, uint64_t length)
{
	const struct sideband_block *block = &reader->blocks->items[reader->next_block - 1];
	uint64_t time_left = block->summary.last_time - reader->time;

	if (reader->rest.overrun || gap > time_left || length > time_left - gap) {
		trace_note_damage(reader->trace, block->body_offset);
		reader->rest = cursor_over(NULL, 0);
		return false;
	}
	reader->time += gap + length;
	return true;
}
