/* Blocks that go beside a thread's events and follow the kernel's clock: waits, and samples. */
#pragma once

#include "trace/trace.h"
#include "trace/writer.h"

/* All zero is empty. Times are in the file's unit. */
struct side_encoder {
	struct side_summary summary;
	byte_buffer body;
};

/* Puts the time since the last item's end, which it must not precede. Other fields may follow. */
void side_encoder_begin_item(struct side_encoder *encoder, uint64_t start, uint64_t end);
void side_encoder_flush(struct side_encoder *encoder, struct trace_writer *writer,
			enum block_type type, uint32_t thread);
void side_encoder_deinit(struct side_encoder *encoder);

#define SIDE_ITEM_MAX_SIZE (4 * VARINT_MAX_SIZE)

static inline bool side_encoder_is_full(const struct side_encoder *encoder)
{
	return encoder->body.count > SIDE_BLOCK_MAX_BODY - SIDE_ITEM_MAX_SIZE;
}

/* Holds one block at a time. */
struct side_reader {
	struct trace *trace;
	const side_list *blocks;
	size_t next_block;
	byte_buffer body;
	struct cursor rest;
	uint64_t time; /* in the file's unit */
};

void side_reader_init(struct side_reader *reader, struct trace *trace, const side_list *blocks);
void side_reader_deinit(struct side_reader *reader);

/* Whether rest holds another item. Blocks that end before the time, in nanoseconds, are skipped. */
bool side_reader_has_item(struct side_reader *reader, uint64_t from);

/* Moves the time on, once an item is taken. False if that shows damage, which ends the block. */
bool side_reader_advance(struct side_reader *reader, uint64_t gap, uint64_t length);
