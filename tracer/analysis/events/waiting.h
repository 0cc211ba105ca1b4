/*
 * Merges a thread's waits into its events, as pauses. The two come from different clocks, so each
 * wait is cut down to the gap between two events that holds its middle. Waits before the first
 * event and after the last are left out.
 */
#pragma once

#include "trace/reader.h"
#include "trace/waits.h"

/* A merger that is all zero has no waits. */
struct wait_merger {
	struct sideband_reader waits;
	struct wait next;
	bool has_next, begun;
	uint64_t from; /* waits that end by this time are not wanted */
	uint64_t time; /* of the last event that was given out */
	uint64_t last_middle; /* of the last wait that was used up */
	/* A batch that waits fall in is held here, and given out in parts. */
	VECTOR(struct event) held;
	size_t given;
	byte_buffer held_annotations;
	struct cursor annotations;
};

void wait_merger_init(struct wait_merger *merger, struct trace *trace, uint32_t thread,
		      uint64_t from);
void wait_merger_deinit(struct wait_merger *merger);

/* Goes on as if the last event had been at this later time. */
void wait_merger_seek(struct wait_merger *merger, uint64_t time);

/* Reads a batch as reader_next does, with the waits among its events. */
size_t wait_merger_next(struct wait_merger *merger, struct reader *reader,
			struct event events[EVENT_BATCH]);

/* Makes a wait that spans the time end there. */
void clip_waits(struct event *events, size_t count, uint64_t end);

/* Removes the waits, and returns how many events are left. */
size_t drop_waits(struct event *events, size_t count);

static inline bool event_is_wait(const struct event *event)
{
	return event_pause_kind(event) >= PAUSE_BLOCKED;
}
