/*
 * The recorder's signals. Those meant for the program reach it exactly once: a signal sent to the
 * whole process group has reached it already, and one sent to the recorder alone is passed on.
 *
 * A small process in the same group tells the two apart.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "record/core/segment.h"

/* Before the shared memory exists. Starts a child, and blocks the signals for the launch. */
void signals_init(bool holds_threads);
/* Blocks them again, for another launch. */
void signals_block(void);
/* In the program's process: puts back what the recorder inherited. */
void signals_restore(void);
/* From now on each signal rings the segment's doorbell. */
void signals_start(struct shared_segment *segment);
void signals_deinit(void);

/* When a child first changed state since the last call, by CLOCK_MONOTONIC; or 0. */
uint64_t signals_take_child(void);
/* The child or tracee that SIGCHLD named last, or 0. */
pid_t signals_last_child(void);

/* Whether SIGURG has come since the last call. */
bool signals_take_urgent(void);

/*
 * A recorder that holds threads with ptrace must pass Ctrl-Z on, and serve their handlers, before
 * it stops too. This stops it once they have had their time.
 */
void signals_obey_stop(void);

/* Passes on what has arrived, if program is not 0. True if any was a request to end. */
bool signals_relay(pid_t program);
