/*
 * Converts the runtime's ticks to nanoseconds since the run began. The mapping is piecewise linear,
 * follows CLOCK_MONOTONIC, never falls, and is the same for every thread.
 */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

#include "base/memory.h"
#include "trace/event.h"

struct instant {
	uint64_t ticks, ns;
};

struct time_span {
	struct instant start;
	uint64_t ticks; /* its length */
	uint64_t rate; /* nanoseconds in 2^32 ticks */
};

struct timebase {
	enum ftr_clock clock;
	uint64_t origin; /* CLOCK_MONOTONIC */
	int64_t clock_offset; /* ours, which ticks of FTR_CLOCK_MONOTONIC are without */
	struct instant measured;
	VECTOR(struct time_span) spans;
};

/* Whether the CPU's counter is steady, and the same on all CPUs. */
bool counter_is_trusted(void);

/* How far our time namespace puts CLOCK_MONOTONIC ahead of the kernel's own, in nanoseconds. */
int64_t own_clock_offset(void);

void timebase_init(struct timebase *timebase, enum ftr_clock clock);
void timebase_deinit(struct timebase *timebase);

uint64_t timebase_now(const struct timebase *timebase);

/* Ticks from before the run or after the present count as those limits. */
uint64_t timebase_ns(struct timebase *timebase, uint64_t ticks);

static inline uint64_t timebase_now_ns(struct timebase *timebase)
{
	return timebase_ns(timebase, timebase_now(timebase));
}

/* The same for a time by CLOCK_MONOTONIC. */
static inline uint64_t timebase_since_origin(const struct timebase *timebase, uint64_t ns)
{
	return ns > timebase->origin ? ns - timebase->origin : 0;
}

/* The ticks at a recent time by CLOCK_MONOTONIC. */
uint64_t timebase_ticks_at(struct timebase *timebase, uint64_t time);

/* Converts in place. No time comes out below *latest, which is updated. */
void timebase_convert(struct timebase *timebase, struct event *events, size_t count,
		      uint64_t *latest);

/* Over the recording so far. */
double timebase_ns_per_tick(struct timebase *timebase);
