/*
 * Stops threads of a running process with ptrace, and lets them go as if nothing had happened.
 *
 * A stop is only ever peeked at, so the kernel keeps its signal. Whenever the recorder dies, the
 * threads run on, and get what was sent to them. Times are CLOCK_MONOTONIC.
 */
#pragma once

#include "record/attach/thread_state.h"
#include "record/symbolize/plans.h"

struct held_thread {
	pid_t tid;
	bool is_stopped;
	struct registers registers; /* as it is to go on */
	struct syscall rest; /* of a transfer that the stop has cut short; or with no kind */
};

static inline bool held_thread_was_blocked(const struct held_thread *thread)
{
	return thread->rest.kind || registers_show_blocked(&thread->registers);
}

/* Zero but for the first two fields to begin with. */
struct halt {
	struct target *target;
	struct plans *plans; /* a thread that is awaited may be waiting for them */
	uint64_t deadline; /* of every wait */
	KEYED_VECTOR(struct held_thread) threads; /* by tid; that is 0 once one has been let go */
	int refusal; /* the errno of ptrace, or 0 */
	pid_t refused; /* the thread that could not be held, or did not stop in time */
	struct syscall_kinds kinds;
	/* By tid, one more than the call that restart_syscall stands for, where that has been seen.
	 */
	struct map restarted_calls;
	uint64_t began_at; /* of the present stop; or 0 */
	uint64_t stopped_ns; /* in all, in which some thread has been held */
};

#define PATIENCE_SECONDS 5

/* Sets the deadline that far ahead. */
void halt_be_patient(struct halt *halt);
void halt_deinit(struct halt *halt);

/* Returns NULL if the thread has ended, is refused or is late. Valid until the next is held. */
struct held_thread *halt_thread(struct halt *halt, pid_t tid);

/* Stops every thread. If one is long in stopping, the others run on meanwhile. */
bool halt_all(struct halt *halt);

/* Lets go of the threads that are stopped. */
void halt_end(struct halt *halt);

/* Forgets them instead, and lists them for the caller, who is to resume them at once. */
pid_list halt_give_up(struct halt *halt);

/* Sleeps a little between two attempts. Returns false once the deadline has passed. */
bool halt_pause(struct halt *halt, unsigned attempt);

enum stop_kind {
	STOP_NONE,
	STOP_HALTED, /* where the kernel is about to deliver signals */
	STOP_AT_CALL, /* at the entry or the exit of a system call */
};

/* Lets a stopped thread run until a stop of that kind. Its signals are passed on. */
bool halt_run_until(struct halt *halt, struct held_thread *thread, enum stop_kind kind);

/* The same, until it has set the byte at the address. Stopping at each system call would be slow.
 */
bool halt_run_until_set(struct halt *halt, struct held_thread *thread, uint64_t flag);

/* Stops a thread that is still running after such a wait, so that it can be let go. */
void halt_abandon(struct halt *halt, struct held_thread *thread);

#define halt_each(thread, halt)               \
	vector_each(thread, &(halt)->threads) \
		if ((thread)->is_stopped)
