#include "record/launch/supervise.h"

#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/units.h"
#include "record/launch/signals.h"
#include "record/ptrace/reaping.h"
#include "record/ptrace/stops.h"

/* How long the program's descendants may outlive it before we say so, or obey a request to end. */
#define LINGER_NS (500 * NS_PER_MS)
/* Nothing tells when an orphan ends that is not our child, or when the lingering is over. */
#define CHECK_ORPHANS_NS (100 * NS_PER_MS)
#define MAX_NAMED 5

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

/* wait4 would also give the usage of a tracee that its own parent has yet to wait for. */
static struct trace_end usage_so_far(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct trace_end){ .user_time = timeval_ns(usage.ru_utime),
				   .system_time = timeval_ns(usage.ru_stime) };
}

static bool is_stranger(const struct supervision *supervision, pid_t pid)
{
	vector_each(stranger, &supervision->strangers)
		if (*stranger == pid)
			return true;
	return false;
}

/* If the kernel lists no children at all, they are unknown. */
static bool only_strangers_remain(const struct supervision *supervision)
{
	AUTO_FREE pid_list children = proc_own_children();

	vector_each(pid, &children)
		if (!is_stranger(supervision, *pid))
			return false;
	return children.count;
}

/* Such as "sleep (pid 12), cat (pid 14)", or "a process". The caller frees it. */
static char *describe_descendants(const struct supervision *supervision)
{
	AUTO_FREE pid_list children = proc_own_children();

	vector_filter(pid, &children, !is_stranger(supervision, *pid));
	char *text = text_copy(children.count ? "" : "a process");

	for (size_t i = 0; i < children.count && i <= MAX_NAMED; i++) {
		AUTO_FREE char *before = text, *name = proc_name(children.items[i]);

		text = i == MAX_NAMED ? text_format("%s and %zu more", before, children.count - i) :
					text_format("%s%s%s (pid %d)", before, i ? ", " : "",
						    *name ? name : "a process", children.items[i]);
	}
	return text;
}

static void take_end(void *context, struct child_change end)
{
	struct supervision *supervision = context;
	const struct run_parts *parts = &supervision->run.parts;
	struct trace_end *total = &supervision->run.end, before = supervision->reaped;

	supervision->reaped = usage_so_far();
	if (is_stranger(supervision, end.pid)) {
		vector_filter(pid, &supervision->strangers, *pid != end.pid);
		return;
	}
	total->time = timebase_ns(parts->timebase, stops_take_end(parts->tracees, end));
	total->user_time += supervision->reaped.user_time - before.user_time;
	total->system_time += supervision->reaped.system_time - before.system_time;
	total->peak_memory = MAX(total->peak_memory, end.peak_memory);
	if (end.pid == supervision->program) {
		supervision->program = 0;
		supervision->wait_status = end.status;
		total->ending = WIFSIGNALED(end.status) ? ENDING_SIGNAL : ENDING_EXIT;
		total->status = (uint64_t)(WIFSIGNALED(end.status) ? WTERMSIG(end.status) :
								     WEXITSTATUS(end.status));
	}
}

static void reap(struct supervision *supervision, uint64_t noticed_at)
{
	supervision->is_childless =
		!stops_reap(supervision->run.parts.tracees, signals_last_child(), noticed_at,
			    take_end, supervision) ||
		(!supervision->program && only_strangers_remain(supervision));
}

/* Whether a descendant that could not be adopted is still traced, or is between two programs. */
static bool has_lost_orphans(const struct run_parts *parts)
{
	/* An exec is announced before it detaches, and a program attaches before it says so. */
	if (segment_is_attached(parts->segment))
		return true;
	drain_notices(parts->drain);
	vector_each(exec, &parts->processes->execs)
		if (exec_is_missing(exec) && proc_status(exec->pid).is_alive)
			return true;
	return segment_is_attached(parts->segment);
}

/* Whether to stop although descendants of the program remain. */
static bool stops_waiting(struct supervision *supervision, uint64_t now)
{
	supervision->asked_to_end |= signals_relay(supervision->program);
	if (supervision->program)
		return false;
	supervision->program_ended_at = supervision->program_ended_at ?: now;
	if (now - supervision->program_ended_at < LINGER_NS)
		return false;
	if (!supervision->has_announced_wait) {
		AUTO_FREE char *survivors = describe_descendants(supervision);

		if (supervision->asked_to_end)
			log_message(
				"the program has ended; no longer tracing %s, which it left running",
				survivors);
		else
			log_message(
				"the program has ended; waiting for %s, which it left running (Ctrl-C finishes the trace and leaves that alone)",
				survivors);
	}
	supervision->has_announced_wait = true;
	return supervision->asked_to_end;
}

static void leave_running(struct supervision *supervision)
{
	const struct proc_status so_far = proc_status(supervision->program);
	struct run *run = &supervision->run;

	__atomic_store_n(&run->parts.segment->shared->finished, 1, __ATOMIC_RELAXED);
	run->end.ending = ENDING_DETACHED;
	run->end.user_time += so_far.user_time;
	run->end.system_time += so_far.system_time;
}

static bool is_over(struct run *run, uint64_t now, uint64_t finish_asked_at)
{
	struct supervision *supervision = (struct supervision *)run;
	struct tracees *tracees = run->parts.tracees;
	const uint64_t changed_at = signals_take_child();

	if (finish_asked_at || run->parts.output->stopped_at)
		stops_let_go(tracees);
	if (changed_at || !reaping_due_in(tracees, now))
		reap(supervision, changed_at);
	signals_obey_stop();
	run->all_gone = supervision->is_childless &&
			(supervision->adopts_orphans || !has_lost_orphans(&run->parts));
	/* A finish waits until ptrace has let go of the threads, so that no exit is missed. */
	if (!run->all_gone && !stops_waiting(supervision, now) &&
	    !(finish_asked_at && (!tracees->living || now > finish_asked_at + NS_PER_SECOND)))
		return false;
	if (!run->all_gone || !changed_at)
		run->end.time = timebase_now_ns(run->parts.timebase);
	if (supervision->program)
		leave_running(supervision);
	stops_finish(tracees);
	return true;
}

static void sleep_on_doorbell(struct run *run, uint32_t ticket, uint64_t ns)
{
	ns = MIN(ns, reaping_due_in(run->parts.tracees, monotonic_ns()));
	segment_sleep(run->parts.segment, ticket,
		      ((struct supervision *)run)->program ? ns : MIN(ns, CHECK_ORPHANS_NS));
}

enum launch_outcome supervision_launch(struct supervision *supervision, const struct launch *launch)
{
	struct run *run = &supervision->run;
	const struct run_parts *parts = &run->parts;
	const bool is_held = launch->syscalls && !program_is_privileged(launch->path);
	struct held_child child;

	run->is_over = is_over;
	run->sleep = sleep_on_doorbell;
	supervision->adopts_orphans = !prctl(PR_SET_CHILD_SUBREAPER, 1);
	supervision->strangers = proc_own_children();
	signals_block();
	if (!launch_hold(&child, launch, parts->segment))
		return LAUNCH_FAILED;
	/* Samples come before waits, in case locked memory is too short for both. */
	if ((is_held && !stops_seize(parts->tracees, child.pid, launch->preload)) ||
	    (launch->samples && !sampler_await(parts->sampler, child.pid, launch->command))) {
		launch_abandon(&child);
		return LAUNCH_REFUSED;
	}
	if (launch->waits)
		run->record.waits = WAITS_REFUSED;
	if (launch->waits &&
	    waiters_open(parts->waiters, child.pid, false, &run->record.waits_remark))
		run->record.waits = WAITS_RECORDED;
	/* The kernel can take milliseconds to open the rings, which are no part of the run. */
	run->record.start = monotonic_ns() - parts->timebase->origin;
	if (is_held) {
		launch_start(&child);
		supervision->loaded_at = stops_await_exec(child.pid);
	}
	if (!launch_release(&child))
		return LAUNCH_FAILED;
	signals_start(parts->segment);
	supervision->program = child.pid;
	supervision->reaped = usage_so_far();
	processes_expect_exec(parts->processes, child.pid, launch->path);
	return LAUNCHED;
}

void supervision_begin(struct supervision *supervision)
{
	const struct run *run = &supervision->run;

	if (supervision->loaded_at)
		stops_begin(run->parts.tracees, supervision->program,
			    run->parts.timebase->origin + run->record.start,
			    supervision->loaded_at);
}

void supervision_deinit(struct supervision *supervision)
{
	vector_deinit(&supervision->strangers);
	run_deinit(&supervision->run);
}

int supervise_survivor(const struct toggles *toggles, pid_t program)
{
	int status = 0;

	/* Disabled hooks cost less than those that find the recording over. */
	ftr_toggle(toggles->segment->shared, false, timebase_now(toggles->timebase));
	for (;;) {
		uint32_t ticket = segment_ticket(toggles->segment);
		pid_t pid = waitpid(-1, &status, WNOHANG);

		if (pid < 0 || (pid == program && !WIFSTOPPED(status)))
			break;
		if (pid && WIFSTOPPED(status))
			stops_release(pid, status);
		signals_obey_stop();
		signals_relay(program);
		if (!pid)
			segment_sleep(toggles->segment, ticket, NS_PER_SECOND);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
