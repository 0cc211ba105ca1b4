#include "record/launch/supervise.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "record/stream/drain.h"
#include "record/launch/orphans.h"
#include "base/proc.h"
#include "record/launch/signals.h"
#include "record/output/ring.h"
#include "record/ptrace/stops.h"

/* How long the program's descendants may outlive it before we say so, or obey a request to end. */
#define LINGER_NS (500 * NS_PER_MS)

/* Times are CLOCK_MONOTONIC. */
struct schedule {
	uint64_t worked_at, checked_at, flushed_at, program_ended_at;
	bool dozing, announced_wait, is_childless;
};

struct change {
	pid_t pid;
	int status;
};

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static bool only_strangers_remain(const pid_list *strangers)
{
	AUTO_FREE pid_list children = children_list();
	bool listed = children.count;

	vector_each(pid, strangers)
		pid_list_remove(&children, *pid);
	return listed && !children.count;
}

static char *describe_survivors(const pid_list *strangers)
{
	AUTO_FREE pid_list children = children_list();

	vector_each(pid, strangers)
		pid_list_remove(&children, *pid);
	return children_describe(&children);
}

/* wait4 would also give that of a traced process which its own parent has yet to wait for. */
static struct trace_end usage_so_far(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct trace_end){ .user_time = timeval_ns(usage.ru_utime),
				   .system_time = timeval_ns(usage.ru_stime) };
}

static void take_end(struct recording *recording, struct supervision *supervision,
		     pid_list *strangers, struct change end, const struct rusage *usage)
{
	struct trace_end *total = &supervision->usage, before = supervision->reaped;

	supervision->reaped = usage_so_far();
	if (pid_list_remove(strangers, end.pid))
		return;
	supervision->ended_at = timebase_now(&recording->timebase);
	drain_news(recording);
	stops_take(recording, end.pid, end.status, 0);
	processes_note_reaped(recording, end.pid, end.status, supervision->ended_at);
	total->user_time += supervision->reaped.user_time - before.user_time;
	total->system_time += supervision->reaped.system_time - before.system_time;
	total->peak_memory = MAX(total->peak_memory, (uint64_t)usage->ru_maxrss * 1024);
	if (end.pid == supervision->program) {
		supervision->program = 0;
		supervision->wait_status = end.status;
	}
}

/* True if no child of the program's is left. */
static bool reap(struct recording *recording, struct supervision *supervision, pid_list *strangers,
		 uint64_t noticed_at)
{
	AUTO_FREE VECTOR(struct change) stops = { 0 };
	struct rusage usage;
	int status;
	pid_t pid;

	/* None is resumed until all are known, or the first could keep the rest from their turns.
	 */
	while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
		if (WIFSTOPPED(status))
			vector_push(&stops, (struct change){ pid, status });
		else
			take_end(recording, supervision, strangers, (struct change){ pid, status },
				 &usage);
	}

	bool is_childless = pid < 0 ? errno == ECHILD :
				      !supervision->program && only_strangers_remain(strangers);

	vector_each(stop, &stops)
		stops_take(recording, stop->pid, stop->status, noticed_at);
	return is_childless;
}

/* Whether to stop although processes remain. */
static bool stop_waiting(struct supervision *supervision, const pid_list *strangers,
			 struct schedule *schedule, uint64_t now)
{
	bool asked = signals_relay(supervision->program);

	supervision->asked_to_end |= asked;
	if (supervision->program)
		return false;
	schedule->program_ended_at = schedule->program_ended_at ?: now;
	if (now - schedule->program_ended_at < LINGER_NS)
		return false;
	if (!schedule->announced_wait) {
		AUTO_FREE char *survivors = describe_survivors(strangers);

		if (supervision->asked_to_end)
			log_message(
				"the program has ended; no longer tracing %s, which it left running",
				survivors);
		else
			log_message(
				"the program has ended; waiting for %s, which it left running (Ctrl-C finishes the trace and leaves that alone)",
				survivors);
	}
	schedule->announced_wait = true;
	return supervision->asked_to_end;
}

static void do_chores(struct recording *recording, struct schedule *schedule, uint64_t now)
{
	if (limit_is_reached(recording, now))
		limit_stop(recording);
	if (now - schedule->checked_at >= CHECK_THREADS_NS) {
		drain_dead_threads(recording);
		schedule->checked_at = now;
	}
	if (now - schedule->flushed_at >= FLUSH_NS) {
		drain_everything(recording);
		aggregate_save_if_due(recording, now);
		schedule->flushed_at = now;
	}
	snapshots_tend(recording, now);
}

/* Threads that are held for their system calls are let go first, so that no exit is missed. */
static bool is_finished(struct recording *recording, uint64_t now)
{
	const uint64_t asked_at = recording->control.finish_asked_at;

	if (!asked_at)
		return false;
	stops_let_go(recording);
	return !recording->tracees.living || now > asked_at + NS_PER_SECOND;
}

static void leave_running(struct recording *recording, struct supervision *supervision)
{
	const struct proc_status so_far = proc_status(supervision->program);

	__atomic_store_n(&recording->segment.shared->finished, 1, __ATOMIC_RELAXED);
	recording->control.survivor = supervision->program;
	supervision->usage.user_time += so_far.user_time;
	supervision->usage.system_time += so_far.system_time;
}

static uint64_t doze_time(struct recording *recording, const struct supervision *supervision,
			  uint64_t now)
{
	bool rests = turns_rest(recording, now);

	if (sampler_is_on(&recording->sampler) ||
	    (waiters_are_watched(&recording->waiters) && !rests))
		return CHECK_RINGS_NS;
	return rests && supervision->program ? FLUSH_NS : CHECK_THREADS_NS;
}

void supervise(struct recording *recording, struct supervision *supervision, pid_list *strangers)
{
	uint64_t now = monotonic_ns();
	struct schedule schedule = { .worked_at = now, .checked_at = now, .flushed_at = now };

	supervision->reaped = usage_so_far();
	for (;; now = monotonic_ns()) {
		uint32_t ticket = segment_ticket(&recording->segment);
		uint64_t changed_at = signals_take_child();

		if (changed_at)
			schedule.is_childless = reap(recording, supervision, strangers, changed_at);
		signals_obey_stop();
		if (schedule.is_childless && !orphans_are_at_large(recording)) {
			/* Nothing tells when an orphan at large ends. */
			if (!changed_at)
				supervision->ended_at = timebase_now(&recording->timebase);
			supervision->all_gone = true;
			return;
		}
		control_serve(recording);
		if (stop_waiting(supervision, strangers, &schedule, now) ||
		    is_finished(recording, now))
			break;
		do_chores(recording, &schedule, now);
		schedule.dozing = now - schedule.worked_at >= DOZE_AFTER_NS;
		segment_set_dozing(&recording->segment, schedule.dozing);
		if (drain_round(recording))
			schedule.worked_at = monotonic_ns();
		else
			segment_sleep(&recording->segment, ticket,
				      schedule.dozing ? doze_time(recording, supervision, now) :
							POLL_NS);
	}
	supervision->ended_at = timebase_now(&recording->timebase);
	if (supervision->program)
		leave_running(recording, supervision);
}

int supervise_survivor(struct recording *recording)
{
	const pid_t program = recording->control.survivor;
	int status = 0;

	/* Dormant hooks cost less than those that find the recording over. */
	ftr_toggle(recording->segment.shared, false, timebase_now(&recording->timebase));
	for (;;) {
		uint32_t ticket = segment_ticket(&recording->segment);
		pid_t pid = waitpid(-1, &status, WNOHANG);

		if (pid < 0 || (pid == program && !WIFSTOPPED(status)))
			break;
		if (pid && WIFSTOPPED(status))
			stops_release(pid, status);
		signals_obey_stop();
		signals_relay(program);
		if (!pid)
			segment_sleep(&recording->segment, ticket, FLUSH_NS);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
