/* The stretches that one thread spent off the CPU: writing them to a trace, and reading them. */
#pragma once

#include "trace/event.h"
#include "trace/sideband.h"

/* Times are nanoseconds, as in events. */
struct wait {
	uint64_t start, end;
	enum pause_kind kind; /* blocked or preempted */
};

/* For a BLOCK_WAITS. Whatever part of it overlaps an earlier wait is left out. */
void wait_put(struct sideband_encoder *encoder, struct wait wait);

/*
 * The next wait that ends after the time, or false. Whatever the file holds, waits are in order
 * and do not overlap.
 */
bool wait_take(struct sideband_reader *reader, uint64_t after, struct wait *wait);

/* A thread that never ran again has its calls ended for it, anywhere within its last wait. */
static inline bool wait_comes_before(const struct wait *wait, const struct event *event)
{
	if (event->flags & EVENT_UNFINISHED)
		return wait->start < event->time;
	return wait->start + (wait->end - wait->start) / 2 < event->time;
}
