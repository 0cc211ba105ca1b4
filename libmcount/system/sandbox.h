/*
 * The seccomp filters that this process has installed. Each of the runtime's system calls is run
 * through them first, and fails with EPERM unless they allow it. So the runtime never causes the
 * process to be killed. All of this is safe in hooks.
 */
#pragma once

#include <ftr/seccomp_filter.h>

#pragma GCC visibility push(hidden)

/* A filter binds one thread, but each is taken to bind the whole process. All zero means none. */
struct sandbox {
	/* The filters' length in instructions, with one extra before each filter for its length. */
	uint32_t length;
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

/* Makes a system call, if the filters allow it. */
long sandbox_syscall(long number, long a, long b, long c, long d, long e, long f);

/*
 * Stores a filter after the others, and returns the length with it; or 0 if there is no room. The
 * filter takes effect when that length is stored in sandbox.length.
 */
uint32_t sandbox_store(const struct sock_fprog *filter);

/* The strictest of the actions that the filters within that length take on a call. */
uint32_t sandbox_action(struct seccomp_data call, uint32_t length);

#pragma GCC visibility pop
