#include "session/wait.h"

#include <ftr/toggles.h>

#include "session/clock.h"
#include "session/process.h"
#include "session/session.h"
#include "system/kernel.h"

/* Thousands of threads may be waiting, so they must not check on the recorder too often. */
#define CHECK_NS 400000000
#define MAX_IDLE_CHECKS 5

/*
 * A recorder that is only busy, as with a large plan, uses CPU time. Returns 0 if that time cannot
 * be read.
 */
static uint64_t recorder_cpu_time(void)
{
	/* The kernel makes a process's clock id from its pid. */
	const clockid_t clock = (clockid_t)(~(uint32_t)shared->recorder_pid << 3 | 2);
	struct timespec used = { 0 };

	if (!process_foreign_pids())
		SYSCALL(SYS_clock_gettime, clock, &used);
	return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static bool may_give_up(void)
{
	return shared->is_attached || session_is_toggled_off();
}

/* Once one wait has timed out, no other begins until the recorder runs again. */
static bool is_known_to_stall(void)
{
	const uint64_t stalled_at = __atomic_load_n(&shared->stalled_at, __ATOMIC_RELAXED);

	return stalled_at && may_give_up() && stalled_at == recorder_cpu_time();
}

/* Returns false if the wait is to end. */
static bool check_on_recorder(struct wait *wait)
{
	const uint64_t time = recorder_cpu_time();

	if (shared->lacks_lifeline && !process_foreign_pids() &&
	    SYSCALL(SYS_kill, shared->recorder_pid, 0) == -ESRCH)
		__atomic_store_n(&shared->stopped, 1, __ATOMIC_RELAXED);
	wait->idle_checks = time == wait->recorder_time ? wait->idle_checks + 1 : 0;
	wait->recorder_time = time;
	if (wait->idle_checks < MAX_IDLE_CHECKS || !may_give_up())
		return true;
	__atomic_store_n(&shared->stalled_at, time ?: 1, __ATOMIC_RELAXED);
	/* Failing to record each call would slow a service far more than recording it. */
	if (shared->is_attached && ftr_toggle(shared, false, clock_now()))
		__atomic_store_n(&shared->finished, 1, __ATOMIC_RELEASE);
	return false;
}

bool wait_continues(struct wait *wait)
{
	if (wait->has_begun) {
		struct timespec limit = { .tv_nsec = CHECK_NS };

		session_wake_recorder();
		if (is_known_to_stall() || (SYSCALL(SYS_futex, wait->answers, FUTEX_WAIT,
						    wait->ticket, &limit) == -ETIMEDOUT &&
					    !check_on_recorder(wait)))
			return false;
	}
	wait->has_begun = true;
	wait->ticket = __atomic_load_n(wait->answers, __ATOMIC_SEQ_CST);
	return session_active();
}
