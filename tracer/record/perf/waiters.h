/* Pairs context switches into waits, and writes each as the traced thread's that had its tid. */
#pragma once

#include "base/map.h"
#include "record/perf/switch_rings.h"
#include "trace/waits.h"

/* Zero but for the first two fields to begin with. It does nothing while the rings are closed. */
struct waiters {
	struct trace_writer *writer;
	uint64_t origin; /* CLOCK_MONOTONIC at the trace's time 0 */
	struct switch_rings rings;
	VECTOR(struct waiter *) by_thread; /* NULL once it has ended */
	struct map by_tid; /* the latest thread */
	bool has_foreigners; /* threads whose tids are not those that the kernel reports */
	bool is_off; /* tracing is, so no wait is written */
	bool is_resting; /* and the kernel makes no records */
	uint64_t on_since;
	/* Told when a stop ends; see waiters_take_stop. */
	void (*runs)(void *context, pid_t tid, uint64_t time);
	void *context;
	/* If set, it gets the waits in place of the writer. */
	void (*divert)(void *context, uint32_t thread, struct wait wait);
	void *divert_context;
};

void waiters_deinit(struct waiters *waiters);

static inline bool waiters_are_watched(const struct waiters *waiters)
{
	return waiters->rings.kernel.all.count;
}

/* From the record's start, its tid means this thread. Each that is added must be removed. */
void waiters_add(struct waiters *waiters, uint32_t thread, const struct trace_thread *record);
void waiters_remove(struct waiters *waiters, uint32_t thread);

/*
 * Takes the switches up to a CLOCK_MONOTONIC time. All threads that began before it must have been
 * added. True if they came fast enough to need polling for.
 */
bool waiters_drain(struct waiters *waiters, uint64_t until);

/*
 * The thread is off the CPU because the recorder has stopped it, which is no wait of its own.
 * Returns since when, or 0.
 */
uint64_t waiters_take_stop(struct waiters *waiters, uint32_t thread);

/* Tracing was turned on or off at the time, up to which the switches have been taken. */
void waiters_turn(struct waiters *waiters, bool on, uint64_t time);

/* Stops the kernel's records until tracing is on again. */
void waiters_rest(struct waiters *waiters);

/* The part until a time of the trace of a wait that has not ended; or false. */
bool waiters_ongoing(const struct waiters *waiters, uint32_t thread, uint64_t until,
		     struct wait *wait);

void waiters_flush(struct waiters *waiters, uint32_t thread);
