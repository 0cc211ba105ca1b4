/*
 * Begins to trace the calls of a running process, in two steps. Each says why if it fails, and
 * restoring.h then undoes what has been done.
 */
#pragma once

#include "record/attach/open_calls.h"
#include "record/ptrace/tracees.h"

/* Zero but for the first four fields to begin with. */
struct takeover {
	struct plans *plans;
	bool needs_runtime, with_python, with_syscalls;
	struct target target;
	struct halt halt;
	struct libc_places libc;
};

/* Plans the changes while the process runs, and then loads the runtime. Needs deinit either way. */
bool takeover_prepare(struct takeover *takeover, pid_t pid);

/* Stops all threads, makes the changes, and lets the threads go on, or hands them to the tracees.
 */
bool takeover_begin(struct takeover *takeover, struct tracees *tracees, struct process *process);

/* Whether the interpreter's hooks have yet to be set, which takes the GIL. */
bool takeover_awaits_python(const struct takeover *takeover);

void takeover_deinit(struct takeover *takeover);
