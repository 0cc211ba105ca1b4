/*
 * Parallel phases over shared state that seldom changes.
 *
 * Outside a phase there is one thread, and it may do anything. Within a phase, workers may read all
 * shared state, and change only what is their own. A worker that must change anything else first
 * excludes the others, which then wait at their safepoints. So the code for rare events is written
 * as for one thread, after one call. Every wait sleeps.
 */
#pragma once

#include <stdint.h>

#include "base/jobs.h"

/* The worker's number is below MAX_WORKERS, and is 0 for the thread that began the phase. */
typedef void worker_job(void *context, size_t worker);

/*
 * One phase. The job runs on this thread, and on up to so many helpers if they wake while there is
 * work. A job returns when it finds none left to begin, which winds the phase up.
 */
void workers_run(size_t wanted, worker_job *job, void *context);

/*
 * Keeps the other workers stopped until this one's next safepoint. Another may go first, so no
 * pointer into shared state that can move survives the call. Outside a phase it does nothing.
 */
void workers_exclude(void);

/* Lets the others run, or exclude this one. False if the phase is winding up. */
bool workers_safepoint(void);

/* Whether no other worker can be running. */
bool worker_is_alone(void);

/* For state that workers often change, and read only with this lock. No exclusion may be within. */
void workers_lock(void);
void workers_unlock(void);

struct workers_usage {
	uint64_t cpu_time; /* nanoseconds, of all threads */
	uint64_t serial_time; /* the part outside phases, in exclusions or with the lock */
	uint64_t workers; /* the most that a phase could have */
};

/* What the process has used since the last call. */
struct workers_usage workers_take_usage(void);
