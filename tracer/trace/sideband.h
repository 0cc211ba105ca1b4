/* Blocks that go beside a thread's events and follow the kernel's clock: waits, and samples. */
#pragma once

#include "trace/trace.h"
#include "trace/writer.h"

/* All zero is empty. Times are in the file's unit. */
struct sideband_encoder {
	struct sideband_summary summary;
	byte_buffer body;
};

/* Puts the time since the last item's end, which it must not precede. Other fields may follow. */
void sideband_encoder_begin_item(struct sideband_encoder *encoder, uint64_t start, uint64_t end);
void sideband_encoder_flush(struct sideband_encoder *encoder, struct trace_writer *writer,
			    enum block_type type, uint32_t thread);
void sideband_encoder_deinit(struct sideband_encoder *encoder);

#define SIDEBAND_ITEM_MAX_SIZE (4 * VARINT_MAX_SIZE)

static inline bool sideband_encoder_is_full(const struct sideband_encoder *encoder)
{
	return encoder->body.count > SIDEBAND_BLOCK_MAX_BODY - SIDEBAND_ITEM_MAX_SIZE;
}

/* Holds one block at a time. */
struct sideband_reader {
	struct trace *trace;
	const sideband_list *blocks;
	size_t next_block;
	byte_buffer body;
	struct cursor rest;
	uint64_t time; /* in the file's unit */
};

void sideband_reader_init(struct sideband_reader *reader, struct trace *trace,
			  const sideband_list *blocks);
void sideband_reader_deinit(struct sideband_reader *reader);

/* Whether rest holds another item. Blocks that end before the time, in nanoseconds, are skipped. */
bool sideband_reader_has_item(struct sideband_reader *reader, uint64_t from);

/* Moves the time on, once an item is taken. False if that shows damage, which ends the block. */
bool sideband_reader_advance(struct sideband_reader *reader, uint64_t gap, uint64_t length);
