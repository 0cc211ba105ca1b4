#include "record/ptrace/restarts.h"

#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/units.h"
#include "record/ptrace/call_registers.h"

/* The recorder has no other use for it, and does not pass it on. */
#define TIMER_SIGNAL SIGPROF
/* In case the thread was between stops, and missed an interruption. */
#define REPEAT_NS (10 * NS_PER_MS)

static unsigned timers;
static struct sigaction inherited;

/* This is a signal handler, so that the call ends on time even if the recorder is busy. */
static void interrupt(int number, siginfo_t *details, void *context)
{
	const int error = errno;

	if (details->si_code == SI_TIMER)
		ptrace(PTRACE_INTERRUPT, details->si_value.sival_int, NULL, NULL);
	errno = error;
}

static uint64_t deadline_of(const struct restart *restart)
{
	return restart->limit.ns ? restart->began_at + restart->limit.ns : UINT64_MAX;
}

static void start_timer(struct restart *restart, pid_t tid)
{
	const struct sigaction action = { .sa_sigaction = interrupt,
					  .sa_flags = SA_RESTART | SA_SIGINFO };
	const uint64_t deadline = deadline_of(restart);
	const struct itimerspec when = {
		.it_value = { (time_t)(deadline / NS_PER_SECOND),
			      (long)(deadline % NS_PER_SECOND) },
		.it_interval.tv_nsec = REPEAT_NS,
	};
	/* Only the thread that is the tracer may interrupt. */
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = TIMER_SIGNAL,
				  .sigev_value.sival_int = tid,
				  ._sigev_un._tid = gettid() };

	if (!restart->limit.ns || timer_create(CLOCK_MONOTONIC, &event, &restart->timer))
		return;
	restart->has_timer = true;
	if (!timers++)
		sigaction(TIMER_SIGNAL, &action, &inherited);
	timer_settime(restart->timer, TIMER_ABSTIME, &when, NULL);
}

static void stop_timer(struct restart *restart)
{
	if (!restart->has_timer)
		return;
	restart->has_timer = false;
	timer_delete(restart->timer);
	if (!--timers)
		sigaction(TIMER_SIGNAL, &inherited, NULL);
}

void restart_deinit(struct restart *restart)
{
	stop_timer(restart);
}

static void set_mask(pid_t tid, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, tid, (void *)sizeof(mask), &mask);
}

void restart_enter(struct restart *restart, const struct syscall *call, pid_t tid)
{
	stop_timer(restart);
	if (restart->state == RESTART_REWOUND) {
		set_mask(tid, restart->mask);
		restart->state = RESTART_CONTINUING;
	} else if (restart->state != RESTART_ASKED ||
		   memcmp(call, &restart->first, sizeof(*call)) != 0) {
		*restart = (struct restart){ .first = *call,
					     .began_at = call->kind->rule ? monotonic_ns() : 0 };
	}
	start_timer(restart, tid);
}

static bool has_time_left(struct restart *restart, pid_t tid)
{
	if (restart->state == RESTART_NONE)
		restart->limit = syscall_time_limit(&restart->first, tid);
	return monotonic_ns() < deadline_of(restart);
}

/*
 * A handler must find the call over, with the count so far, so this is for ignored signals alone.
 * With no signal, a call has ended for reasons of its own, unless it was just one piece of the
 * rest.
 */
static bool go_on(struct restart *restart, pid_t tid, const struct syscall *rest, bool ends_piece)
{
	const struct proc_signals signals = proc_signals(tid);

	if ((!signals.pending && !ends_piece) || signals.pending & ~signals.ignored ||
	    !has_time_left(restart, tid) ||
	    ptrace(PTRACE_GETSIGMASK, tid, (void *)sizeof(restart->mask), &restart->mask))
		return false;
	set_mask(tid, ~signals.pending);
	call_set(tid, rest->number, rest->arguments, true);
	restart->state = RESTART_REWOUND;
	return true;
}

static bool is_interruption(int64_t result)
{
	return result == -EINTR || result == -ERESTARTSYS || result == -ERESTARTNOHAND;
}

/* An error after some progress is not reported, as in the kernel's own loops. */
static void finish(struct restart *restart, pid_t tid, int64_t result)
{
	call_set(tid, restart->first.number, restart->first.arguments, false);
	call_result_set(tid, restart->done ?: result);
}

int64_t restart_leave(struct restart *restart, const struct syscall *call, pid_t tid,
		      int64_t result)
{
	const bool is_continuing = restart->state == RESTART_CONTINUING;
	const bool ends_piece = is_continuing && call->number != restart->first.number &&
				(uint64_t)result == call->arguments[2];
	struct syscall rest;

	stop_timer(restart);
	if (!call->kind->rule)
		return result;
	restart->done += MAX(result, 0);
	if ((syscall_rest(&restart->first, tid, result, restart->done, &rest) &&
	     go_on(restart, tid, &rest, ends_piece)) ||
	    (restart->done && is_interruption(result) && go_on(restart, tid, call, false)))
		return result;

	enum restart_state next = RESTART_NONE;

	if (!restart->done && syscall_was_interrupted(call, tid, result)) {
		next = has_time_left(restart, tid) ? RESTART_ASKED : RESTART_NONE;
		if (next == RESTART_NONE)
			result = restart->limit.result;
		else if (result == -EINTR)
			result = -ERESTARTNOHAND;
		call_result_set(tid, result);
	}
	if (is_continuing)
		finish(restart, tid, result);
	restart->state = next;
	return result;
}
