/*
 * The threads that the recorder holds with ptrace, and what their stops add to their streams. A
 * system call is a leaf call that lasts from when the thread runs again after its entry stop until
 * its exit stop, and each stop is a pause. Times are CLOCK_MONOTONIC.
 *
 * A stopped thread's events are complete, so its stream is drained before the leaf is appended. The
 * stream begins when the thread is born, and takes its first chunk if a hook ever runs.
 */
#pragma once

#include "base/proc.h"
#include "record/ptrace/own_calls.h"
#include "record/ptrace/restarts.h"
#include "record/stream/drain.h"

#define STOP_SAMPLES 256
#define CROWD_SIZE 64

/* One program image in one pid, which its tracees share. */
struct tracee_image {
	pid_t pid;
	uint32_t tracees;
	struct process *process;
	struct own_code own;
};

struct tracee {
	pid_t tid; /* 0 once it is gone, or let go */
	struct tracee_image *image;
	struct stream *stream;

	struct syscall call; /* with no kind between calls */
	enum call_owner owner;
	byte_buffer items; /* of an entry that has yet to be written */
	bool is_entering, is_in_leaf;
	uint64_t entered_at;
	struct restart restart;

	uint64_t stopped_at; /* 0 once the last stop has been written */
	uint64_t resumed_at;
	bool is_runtimes; /* the runtime made the call, and counts the stop in its own overhead */
	bool is_leaving; /* to be let go at its next stop */
	pid_t awaits; /* it is held until the thread or process with this id has been let go */
	uint8_t looks_left; /* as a suspect */
};

/* Zero but for the first four fields to begin with. Only stops.h and reaping.h are for other
 * folders. */
struct tracees {
	struct drain *drain;
	struct streams *streams;
	struct processes *processes;
	struct notes *notes;
	const char *libraries; /* the tracer's, as in LD_PRELOAD; or NULL */
	struct syscall_kinds kinds;
	uint32_t warnings;
	/* The rest are of this run. An id keeps its place for the next that has it. */
	KEYED_VECTOR(struct tracee *) all; /* by tid */
	size_t living, held;
	bool is_letting_go; /* of every thread, at its next stop */
	/* These three are for reaping.h. The suspects have run of late, so they may have stopped.
	 */
	VECTOR(struct tracee *) suspects;
	bool owes_search;
	uint64_t search_due;
	/* The nanoseconds that trivial calls took: one in 2^thinning, over the whole run. */
	uint32_t samples[STOP_SAMPLES];
	uint32_t sample_count, thinning;
	uint64_t trivial_calls;
};

static inline bool tracees_are_crowd(const struct tracees *tracees)
{
	return tracees->living > CROWD_SIZE;
}

/* NULL unless it is ours now. */
struct tracee *tracees_find(const struct tracees *tracees, pid_t tid);

/* A new thread or process. NULL if it has come and gone already. The creator may be NULL. */
struct tracee *tracees_add_child(struct tracees *tracees, pid_t tid, const struct tracee *creator);
/* The only thread of a program that has just been loaded, in place of any with its id. */
struct tracee *tracees_add_image(struct tracees *tracees, pid_t pid, uint64_t start);
/* The threads of a process that was running already. */
void tracees_add_running(struct tracees *tracees, struct process *process,
			 const struct own_code *own, const pid_list *threads);
/* Writes what /proc says of a process. With no module, its executable is looked up. */
struct process *tracees_add_process(struct tracees *tracees, pid_t pid, pid_t parent,
				    uint64_t module, uint64_t start);
void tracees_remove(struct tracees *tracees, struct tracee *tracee);
/* Removes all, and works out what their stops have cost. */
void tracees_finish(struct tracees *tracees);

/* The tracee has been found stopped. Drains its stream, if an event is to be added. */
void tracee_stopped(struct tracees *tracees, struct tracee *tracee, uint64_t noticed_at);
/* These follow tracee_stopped, at a system call's entry or exit. */
void tracee_enter(struct tracees *tracees, struct tracee *tracee);
void tracee_leave(struct tracees *tracees, struct tracee *tracee, int64_t result, bool failed);
/* Comes just before the tracee is resumed. */
void tracee_resuming(struct tracees *tracees, struct tracee *tracee);
/* A resume_observer, whose context is the tracees. */
void tracee_runs(void *context, pid_t tid, uint64_t time);
