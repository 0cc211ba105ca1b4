#include "record/ptrace/reaping.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/units.h"

/* For each tracee. This is some twenty times what a search takes. */
#define SEARCH_INTERVAL_NS 1000
/* Each find starts the kernel's search afresh, so after this many it is quicker to ask each. */
#define MANY_FINDS 16

struct reaping {
	struct tracees *tracees;
	change_taker *take;
	void *context;
};

/*
 * Returns as wait does. The kernel adds up every thread of a process to give its usage, so that is
 * asked for only once the change is known to be a process's end.
 */
static pid_t reap(const struct reaping *reaping, idtype_t which, pid_t id)
{
	siginfo_t next = { 0 };

	if (waitid(which, (id_t)id, &next, WEXITED | WNOHANG | WNOWAIT))
		return -1;
	if (!next.si_pid)
		return 0;

	const struct tracee *tracee = tracees_find(reaping->tracees, next.si_pid);
	const bool has_usage =
		next.si_code != CLD_TRAPPED && (!tracee || tracee->image->pid == tracee->tid);
	struct rusage usage = { 0 };
	int status;

	if (wait4(next.si_pid, &status, WNOHANG, has_usage ? &usage : NULL) > 0)
		reaping->take(reaping->context,
			      (struct child_change){ next.si_pid, status,
						     (uint64_t)usage.ru_maxrss * 1024 });
	return next.si_pid;
}

static void ask_suspects(const struct reaping *reaping)
{
	struct tracees *tracees = reaping->tracees;

	/* Taking a change may add suspects. */
	for (size_t i = 0; i < tracees->suspects.count; i++) {
		struct tracee *tracee = tracees->suspects.items[i];

		if (tracee->looks_left && reap(reaping, P_PID, tracee->tid))
			tracee->looks_left = 0;
		else if (tracee->looks_left)
			tracee->looks_left--;
	}
	vector_filter(tracee, &tracees->suspects, (*tracee)->looks_left);
}

static void ask_each(const struct reaping *reaping)
{
	vector_each(tracee, &reaping->tracees->all)
		if ((*tracee)->tid)
			reap(reaping, P_PID, (*tracee)->tid);
}

static bool search(const struct reaping *reaping)
{
	struct tracees *tracees = reaping->tracees;
	pid_t found;

	for (size_t finds = 1; (found = reap(reaping, P_ALL, 0)) > 0; finds++)
		if (finds == MANY_FINDS && tracees_are_crowd(tracees))
			ask_each(reaping);

	const bool is_childless = found < 0 && errno == ECHILD;

	tracees->owes_search = false;
	tracees->search_due = monotonic_ns() + tracees->living * SEARCH_INTERVAL_NS;
	return !is_childless;
}

bool reap_changes(struct tracees *tracees, pid_t signalled, change_taker *take, void *context)
{
	const struct reaping reaping = { tracees, take, context };

	if (tracees_are_crowd(tracees)) {
		/* The kernel's record of context switches tells which threads have woken. */
		drain_notices(tracees->drain);
		if (signalled > 0)
			reap(&reaping, P_PID, signalled);
		ask_suspects(&reaping);
	}
	tracees->owes_search = true;
	return reaping_due_in(tracees, monotonic_ns()) || search(&reaping);
}

uint64_t reaping_due_in(const struct tracees *tracees, uint64_t now)
{
	if (!tracees->owes_search)
		return UINT64_MAX;
	return tracees_are_crowd(tracees) ? tracees->search_due - MIN(tracees->search_due, now) : 0;
}
