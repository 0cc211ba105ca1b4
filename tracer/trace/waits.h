/* Writes and reads waits: the intervals that one thread spent off the CPU. */
#pragma once

#include "trace/event.h"
#include "trace/sideband.h"

/* Times are nanoseconds, as in events. */
struct wait {
	uint64_t start, end;
	enum pause_kind kind; /* blocked or preempted */
};

/* Adds to a BLOCK_WAITS. Any part of the wait that overlaps an earlier one is left out. */
void wait_put(struct sideband_encoder *encoder, struct wait wait);

/*
 * Gives the next wait that ends after the time, or returns false. Whatever the file holds, waits
 * are in order and do not overlap.
 */
bool wait_take(struct sideband_reader *reader, uint64_t after, struct wait *wait);

static inline uint64_t wait_middle(const struct wait *wait)
{
	return wait->start + (wait->end - wait->start) / 2;
}

/* If a thread never ran again, the recorder ends its calls at some time within its last wait. */
static inline bool wait_comes_before(const struct wait *wait, const struct event *event)
{
	if (event->flags & EVENT_UNFINISHED)
		return wait->start < event->time;
	return wait_middle(wait) < event->time;
}
