/*
 * One thread's events from first to last, which other CPUs read ahead. Its batches are those that a
 * thread_reader alone would give.
 */
#pragma once

#include "analysis/events/stretches.h"

/* It must not move. The reader has the annotations and recorded times of the last batch. */
struct event_stream {
	struct thread_reader reader;
	struct stretches stretches;
	struct stored_stretch *stored; /* the stretch in hand, if it was read ahead */
};

void event_stream_init(struct event_stream *stream, const struct read_plan *plan, uint32_t thread);
void event_stream_deinit(struct event_stream *stream);

/* As thread_reader_next, but 0 is the thread's end. */
size_t event_stream_next(struct event_stream *stream, struct event *events);
