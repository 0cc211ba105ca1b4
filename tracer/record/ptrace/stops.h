/*
 * Follows the program's system calls with ptrace. There is no seccomp filter, so a thread that is
 * let go, or whose recorder dies, runs on as if it had never been held. Times are CLOCK_MONOTONIC.
 *
 * The main loop serves the stops, and SIGCHLD rings its doorbell. So a runtime that waits for the
 * recorder cannot deadlock with it.
 */
#pragma once

#include "record/ptrace/reaping.h"

/* Says why ptrace has refused a thread, of a process that was running already or of ours. */
bool explain_ptrace_refusal(pid_t tid, int error, bool is_running);

/* Takes hold of the process before its exec, or says why not. The libraries are the tracer's. */
bool stops_seize(struct tracees *tracees, pid_t pid, const char *libraries);

/* Lets the process that was seized run as far as the end of its exec, and returns that time. */
uint64_t stops_await_exec(pid_t pid);

/* Records that exec as the first system call, and resumes the process. */
void stops_begin(struct tracees *tracees, pid_t pid, uint64_t start, uint64_t end);

/* Takes over the threads of a running process, which have been seized and are stopped. */
void stops_adopt(struct tracees *tracees, struct process *process, const struct own_code *own,
		 const pid_list *threads);

/*
 * Serves the stops that reap_changes finds, and gives the ends to the taker. Returns whether any
 * child is left. The time is when the first was signalled, or 0.
 */
bool stops_reap(struct tracees *tracees, pid_t signalled, uint64_t noticed_at,
		change_taker *take_end, void *context);

/* For that taker, unless the child is a stranger. Returns the time of the end, in ticks. */
uint64_t stops_take_end(struct tracees *tracees, struct child_change end);

/* Lets go of all that still run. */
void stops_finish(struct tracees *tracees);

/* Asks every thread to stop once more, to be let go by stops_reap. Does not wait. */
void stops_let_go(struct tracees *tracees);

/* Lets go of a stopped thread that has no place in the recording. */
void stops_release(pid_t tid, int status);
