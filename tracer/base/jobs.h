/*
 * Runs jobs on the process's other CPUs. Threads are made as jobs wait for them, and take no
 * signal. Whoever waits for a job helps with those that are queued, so all is done even if no
 * thread can be made.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Threads that work at once, with the caller. */
#define MAX_WORKERS 64

/* It must not move between job_start and job_finish or job_cancel. */
struct job {
	void (*run)(struct job *job);
	enum {
		JOB_IDLE,
		JOB_QUEUED,
		JOB_RUNNING
	} state;
	struct job *next;
};

/* How many threads may run jobs beside the caller. With none, a job gains nothing. */
size_t job_threads(void);

/* Jobs are begun in the order in which they were started. */
void job_start(struct job *job);

/* After either, the caller sees what the job wrote. The second drops a job that has not begun. */
void job_finish(struct job *job);
void job_cancel(struct job *job);

/*
 * For what must go on beside the caller even on one CPU. Like the others, the thread leaves all
 * signals to the first. False if the system allows no more.
 */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
