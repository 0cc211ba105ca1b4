/*
 * Pairs the kernel's context switches into waits, and gives each wait to the output of the traced
 * thread that had its tid. It does nothing while it is closed. Times are CLOCK_MONOTONIC.
 */
#pragma once

#include "record/output/output.h"

struct waiters;

struct waiters *waiters_create(struct toggles *toggles);
void waiters_destroy(struct waiters *waiters);

/* Begins a run, as switch_rings_open does. */
bool waiters_open(struct waiters *waiters, pid_t pid, bool is_running, char **remark);
bool waiters_are_open(const struct waiters *waiters);

/* Removes every thread, and returns how many records were lost, at least. */
uint64_t waiters_close(struct waiters *waiters);

/* From the start in the thread's record, its tid means this thread. Removing it ends its wait. */
void waiters_add(struct waiters *waiters, struct output_thread *thread);
void waiters_remove(struct waiters *waiters, uint32_t thread);

/*
 * Takes the switches up to the time. All threads that began before it must have been added. True if
 * the switches came fast enough to need polling for.
 */
bool waiters_drain(struct waiters *waiters, uint64_t until);

/*
 * Stops the kernel's records if tracing has been off for a while, and says whether they are
 * stopped.
 */
bool waiters_suspend(struct waiters *waiters, uint64_t now);

/* The thread's wait that has not ended yet, up to now; or all zero. Its times are the trace's. */
struct wait waiters_ongoing(const struct waiters *waiters, uint32_t thread, uint64_t now);

/*
 * The thread is off the CPU because the recorder has stopped it, which is no wait of its own.
 * Returns since when, or 0. The observer is told whenever a thread runs again.
 */
typedef void resume_observer(void *context, pid_t tid, uint64_t time);
uint64_t waiters_take_stop(struct waiters *waiters, uint32_t thread);
void waiters_observe(struct waiters *waiters, resume_observer *observer, void *context);
