/*
 * Samples of threads that are blocked, which the kernel's clock passes over. /proc tells where such
 * a thread is without waking it. A sample at each context switch would need privileges, would cost
 * without bound, and would miss a thread that was blocked before the recording began.
 */
#pragma once

#include "record/perf/sample_rings.h"

#define BLOCKED_HZ 100

/* All zero is ready. Times are CLOCK_MONOTONIC. */
struct blocked_watch {
	uint64_t looked_at, next_at;
	byte_buffer stack;
};

void blocked_watch_deinit(struct blocked_watch *watch);

/* Call this after each look at all threads, with how long that took. It sets next_at. */
void blocked_watch_plan(struct blocked_watch *watch, uint64_t time, uint64_t cost);

/*
 * False if the thread is not blocked. Otherwise this fills in the sample's address and its stack,
 * as far as we may inspect the thread. The stack is valid until the next call.
 */
bool blocked_watch_look(struct blocked_watch *watch, struct perf_record *sample);
