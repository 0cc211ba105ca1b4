/* The operations on threads that the file and the ring share: both encode events into blocks. */
#pragma once

#include "record/output/output.h"
#include "trace/encoder.h"

void blocks_begin_thread(struct output_thread *thread);
bool blocks_admit_batch(struct output_thread *thread);
void blocks_write_events(struct output_thread *thread, const struct event *events, size_t count,
			 struct cursor *annotations);
void blocks_write_wait(struct output_thread *thread, struct wait wait);
void blocks_flush_thread(struct output_thread *thread);
void blocks_end_thread(struct output_thread *thread);

struct encoder *blocks_encoder(const struct output_thread *thread);
