/* Turns one thread's events into event blocks. */
#pragma once

#include "trace/event.h"
#include "trace/writer.h"

#define ENCODER_BLOCK_EVENTS 65536

struct encoder {
	struct trace_writer *writer;
	struct event_summary summary; /* of the block so far */
	struct event_columns columns;
	VECTOR(uint32_t) stack; /* the sites of the open calls */
	size_t annotation_bytes; /* in the block so far */
	size_t other_events; /* likewise: pauses, and both ends of resumed calls */
	size_t unchanged; /* how much of it the last block left alone */
	VECTOR(uint64_t) breaks; /* times after which a block ends, in order */
};

void encoder_init(struct encoder *encoder, struct trace_writer *writer, uint32_t thread);
void encoder_deinit(struct encoder *encoder);

/* Takes at most EVENT_BATCH events, and writes a block once it holds block_events. */
void encoder_add(struct encoder *encoder, const struct event *events, size_t count,
		 struct cursor *annotations, size_t block_events);

/* The events after this time, which have yet to be added, will begin a new block. */
void encoder_break_after(struct encoder *encoder, uint64_t time);

/* Writes what it holds, and gives back its buffers. */
void encoder_flush(struct encoder *encoder);
