/*
 * Follows the program's system calls with ptrace. There is no seccomp filter, so a thread that is
 * let go, or whose recorder dies, runs on as if it had never been held. Times are CLOCK_MONOTONIC.
 *
 * The main loop serves the stops, and SIGCHLD rings its doorbell. So a runtime that waits for the
 * recorder cannot deadlock with it.
 */
#pragma once

#include "record/ptrace/tracees.h"

/* Takes hold of the process before its exec, or says why not. The libraries are the tracer's. */
bool stops_seize(struct tracees *tracees, pid_t pid, const char *libraries);

/* Lets the process that was seized run as far as the end of its exec, and returns that time. */
uint64_t stops_await_exec(pid_t pid);

/* Records that exec as the first system call, and resumes the process. */
void stops_begin(struct tracees *tracees, pid_t pid, uint64_t start, uint64_t end);

/* Takes each status that wait gives. The time is when it was first signalled, or 0. */
void stops_take(struct tracees *tracees, pid_t tid, int status, uint64_t noticed_at);

/* Lets go of all that still run. */
void stops_finish(struct tracees *tracees);

/* Asks every thread to stop once more, to be let go by stops_take. Does not wait. */
void stops_let_go(struct tracees *tracees);

/* Lets go of a stopped thread that has no place in the recording. */
void stops_release(pid_t tid, int status);
