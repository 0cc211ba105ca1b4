/*
 * The seccomp filters that this process has installed. Each of the runtime's system calls is put to
 * them first, and fails with EPERM unless they allow it. So the runtime is never the cause of a
 * kill. All of this is safe in hooks.
 */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Filters are per thread, but all are taken to bind the whole process. All zero is none. */
struct sandbox {
	uint32_t length; /* of the filters, in instructions, with one before each for its length */
	bool forbids_all;
	bool has_stopped_tracing;
};

extern struct sandbox sandbox;

static inline bool sandbox_has_stopped_tracing(void)
{
	return __atomic_load_n(&sandbox.has_stopped_tracing, __ATOMIC_RELAXED);
}

static inline bool sandbox_exists(void)
{
	return __atomic_load_n(&sandbox.length, __ATOMIC_ACQUIRE) || sandbox.forbids_all;
}

/*
 * Makes another thread that is about to stop tracing wait, for a second at most, until the release.
 * A thread that its filter overtook could not unblock its signals. False if tracing has stopped.
 */
bool sandbox_hold(void);
void sandbox_release(void);

/* A system call, if it is allowed. */
long sandbox_syscall(long number, long a, long b, long c, long d, long e, long f);

/*
 * Comes before a filter is installed; NULL stands for strict mode, or for a ban on the clock. If
 * that leaves too little to trace with, it tells the recorder and stops tracing. It returns the
 * state before, for sandbox_leave.
 */
struct sandbox sandbox_enter(const struct sock_fprog *filter);

/* For a filter that the kernel has refused, or that was a vfork child's. */
void sandbox_leave(struct sandbox before);

/* Whether the runtime could start in a new program, which will not know of the filters. */
bool sandbox_allows_exec(void);

#pragma GCC visibility pop
