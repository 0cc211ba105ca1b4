/*
 * The kernel wakes a traced thread even for a signal that it ignores, and for our letting go. This
 * hides that from the program: the call begins again, or goes on from where it was, and ends when
 * its first time limit would have. Times are CLOCK_MONOTONIC.
 */
#pragma once

#include <time.h>

#include "record/ptrace/interruptible.h"

enum restart_state {
	RESTART_NONE,
	RESTART_ASKED, /* of the kernel, which gives EINTR instead if a handler runs */
	RESTART_REWOUND, /* to do the rest, and no handler can run until it has begun that */
	RESTART_CONTINUING,
};

/* One thread's. All zero is ready. */
struct restart {
	enum restart_state state;
	struct syscall first; /* as the program made it */
	uint64_t began_at;
	struct time_limit limit; /* once it has been interrupted */
	int64_t done; /* by the parts so far */
	uint64_t mask; /* the thread's own, while it is rewound */
	bool has_timer;
	timer_t timer;
};

void restart_deinit(struct restart *restart);

/* At each call's entry. */
void restart_enter(struct restart *restart, const struct syscall *call, pid_t tid);

/* At each exit. Returns the result that the trace should show. */
int64_t restart_leave(struct restart *restart, const struct syscall *call, pid_t tid,
		      int64_t result);

/* Whether the thread's registers are not yet the program's, so that it must not be let go. */
static inline bool restart_is_midway(const struct restart *restart)
{
	return restart->state >= RESTART_REWOUND;
}
