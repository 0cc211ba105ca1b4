/* The stretches that one thread spent off the CPU: writing them to a trace, and reading them. */
#pragma once

#include "trace/event.h"
#include "trace/trace.h"
#include "trace/writer.h"

/* Times are nanoseconds, as in events. */
struct wait {
	uint64_t start, end;
	enum pause_kind kind; /* blocked or preempted */
};

/* All zero is empty. */
struct wait_encoder {
	struct wait_summary summary;
	byte_buffer body;
};

/* Whatever part of it overlaps an earlier wait is left out. */
void wait_encoder_add(struct wait_encoder *encoder, struct wait wait);
void wait_encoder_flush(struct wait_encoder *encoder, struct trace_writer *writer, uint32_t thread);
void wait_encoder_deinit(struct wait_encoder *encoder);

static inline bool wait_encoder_is_full(const struct wait_encoder *encoder)
{
	return encoder->body.count > WAIT_BLOCK_MAX_BODY - 2 * VARINT_MAX_SIZE;
}

/* Holds one block at a time. */
struct wait_reader {
	struct trace *trace;
	const struct thread_events *thread;
	size_t next_block;
	byte_buffer body;
	struct cursor rest;
	uint64_t time; /* in the file's unit */
};

void wait_reader_init(struct wait_reader *reader, struct trace *trace, uint32_t thread);
void wait_reader_deinit(struct wait_reader *reader);

/*
 * The next wait that ends after the time, or false. Whatever the file holds, waits are in order
 * and do not overlap.
 */
bool wait_reader_next(struct wait_reader *reader, uint64_t after, struct wait *wait);
