#include "record/attach/attachment.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "record/attach/restoring.h"
#include "record/launch/signals.h"
#include "record/ptrace/stops.h"

/* A process's times are gone with it, so they are read all along. Its end rings no doorbell. */
#define LOOK_NS (20 * NS_PER_MS)
#define GIL_PATIENCE_NS NS_PER_SECOND

static bool traces_calls(const struct attachment *attachment)
{
	return attachment->takeover.needs_runtime || attachment->takeover.with_syscalls;
}

static bool refuse_pid(const struct attachment *attachment)
{
	const char *verb = traces_calls(attachment) ? "trace" : "sample";
	const pid_t pid = attachment->pid;

	if (errno == ESRCH)
		return fail("cannot %s process %d: there is none", verb, pid);
	if (errno == EMFILE)
		return fail("cannot %s process %d: 'ulimit -Hn' allows too few descriptors", verb,
			    pid);
	if (errno == EINVAL || errno == ENOENT)
		return fail("cannot %s %d: that is a thread; give its process's id", verb, pid);
	return fail("cannot %s process %d: pidfd_open: %m", verb, pid);
}

static void read_usage(struct attachment *attachment)
{
	const struct proc_status now = proc_status(attachment->pid), *start = &attachment->status;
	struct trace_end *usage = &attachment->run.end;

	if (now.user_time + now.system_time <= start->user_time + start->system_time)
		return;
	usage->user_time = now.user_time - MIN(now.user_time, start->user_time);
	usage->system_time = now.system_time - MIN(now.system_time, start->system_time);
}

static uint64_t time_left(const struct attachment *attachment)
{
	const uint64_t elapsed = attachment->began_at ? monotonic_ns() - attachment->began_at : 0;

	return attachment->duration ? attachment->duration - MIN(elapsed, attachment->duration) :
				      UINT64_MAX;
}

static void announce(const struct attachment *attachment)
{
	if (attachment->ready_fd && write(attachment->ready_fd, "", 1) == 1)
		return;
	if (traces_calls(attachment))
		log_message("tracing process %d, which was stopped for %s%s", attachment->pid,
			    duration_text(attachment->takeover.halt.stopped_ns).text,
			    attachment->duration ?
				    "" :
				    "; Ctrl-C finishes the trace and leaves it running");
	else if (!attachment->duration)
		log_message(
			"sampling process %d until it ends; Ctrl-C finishes the trace and leaves it running",
			attachment->pid);
}

/* The duration counts from when all calls are recorded. */
static void await_beginning(struct attachment *attachment, uint64_t now)
{
	const struct run *run = &attachment->run;

	if (takeover_awaits_python(&attachment->takeover)) {
		if (now - run->parts.timebase->origin - run->record.start < GIL_PATIENCE_NS)
			return;
		note(attachment->notes,
		     "Python calls begin late, or are missing: for the first second, no thread let go of the GIL");
	}
	attachment->began_at = now;
	announce(attachment);
}

static void take_end(void *context, struct child_change end)
{
	stops_take_end(((struct run *)context)->parts.tracees, end);
}

static bool is_over(struct run *run, uint64_t now, uint64_t finish_asked_at)
{
	struct attachment *attachment = (struct attachment *)run;
	const struct output *output = run->parts.output;
	struct ftr_shared *shared = run->parts.segment->shared;
	struct tracees *tracees = run->parts.tracees;
	const uint64_t changed_at = signals_take_child();

	if (!attachment->began_at)
		await_beginning(attachment, now);

	const bool is_asked = !time_left(attachment) || signals_relay(0) || finish_asked_at ||
			      output->stopped_at || output->writer->error || shared->finished;

	if (tracees->living && (changed_at || !reaping_due_in(tracees, now)))
		stops_reap(tracees, signals_last_child(), changed_at, take_end, run);
	if (is_asked || now - attachment->looked_at >= LOOK_NS) {
		read_usage(attachment);
		attachment->looked_at = now;
		attachment->has_ended =
			poll(&(struct pollfd){ attachment->pidfd, POLLIN, 0 }, 1, 0) > 0;
	}
	if (!is_asked && !attachment->has_ended)
		return false;
	if (shared->finished && shared->stalled_at)
		note(attachment->notes,
		     "the trace ends early: ftr was stopped for 2 s, and the process would not wait for it");

	struct process *process = processes_find_pid(run->parts.processes, attachment->pid);

	/* Its parent may be slow to reap it. */
	if (attachment->has_ended && process)
		process->gone = true;
	if (!attachment->has_ended)
		__atomic_store_n(&shared->finished, 1, __ATOMIC_RELAXED);
	stops_finish(tracees);
	run->end.time = timebase_now_ns(run->parts.timebase);
	return true;
}

static void sleep_on_doorbell(struct run *run, uint32_t ticket, uint64_t ns)
{
	const struct attachment *attachment = (struct attachment *)run;

	ns = MIN(ns, reaping_due_in(run->parts.tracees, monotonic_ns()));
	ns = MIN(ns, attachment->began_at ? LOOK_NS : NS_PER_MS);
	segment_sleep(run->parts.segment, ticket, MIN(ns, time_left(attachment)));
}

static struct process *add_process(const struct attachment *attachment)
{
	const struct run_parts *parts = &attachment->run.parts;
	struct process *process = sampler_claim_process(parts->sampler, attachment->pid);

	process = process ?:
			    tracees_add_process(parts->tracees, attachment->pid,
						attachment->status.parent, 0,
						attachment->run.record.start);
	process->awaits_runtime = true;
	return process;
}

static bool begin(struct attachment *attachment)
{
	struct run *run = &attachment->run;
	const struct run_parts *parts = &run->parts;
	const pid_t pid = attachment->pid;

	processes_begin_run(parts->processes, 1);
	run->record.start = monotonic_ns() - parts->timebase->origin;
	attachment->status = proc_status(pid);
	if (attachment->samples && !sampler_attach(parts->sampler, pid))
		return false;
	if (attachment->waits)
		run->record.waits =
			waiters_open(parts->waiters, pid, true, &run->record.waits_remark) ?
				WAITS_RECORDED :
				WAITS_REFUSED;
	return !traces_calls(attachment) ||
	       takeover_begin(&attachment->takeover, parts->tracees, add_process(attachment));
}

bool attachment_start(struct attachment *attachment)
{
	struct run *run = &attachment->run;
	const pid_t pid = attachment->pid;
	AUTO_FREE char *directory = text_format("/proc/%d/cwd", pid);

	run->is_over = is_over;
	run->sleep = sleep_on_doorbell;
	run->end.ending = ENDING_DETACHED;
	attachment->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (attachment->pidfd < 0)
		return refuse_pid(attachment);
	signals_start(run->parts.segment);
	foreign_pids_init(&run->parts.processes->foreign, pid);
	if ((traces_calls(attachment) && !takeover_prepare(&attachment->takeover, pid)) ||
	    !begin(attachment))
		return false;
	run->record.directory = realpath(directory, NULL);
	run->record.command = words_copy(run->parts.processes->all.items[0]->record.command);
	return true;
}

void attachment_restore(struct attachment *attachment)
{
	struct takeover *takeover = &attachment->takeover;
	const struct run_parts *parts = &attachment->run.parts;
	const bool may_have_changed =
		takeover->needs_runtime && takeover->halt.stopped_ns + takeover->halt.began_at;

	takeover_deinit(takeover);
	takeover->halt.target = NULL;
	if (!may_have_changed)
		return;
	/* Hooks that return at once are soon left. */
	ftr_toggle(parts->segment->shared, false, timebase_now(parts->timebase));
	restore_family(attachment->pid, takeover->plans, attachment->notes);
}

void attachment_deinit(struct attachment *attachment)
{
	takeover_deinit(&attachment->takeover);
	words_destroy(attachment->run.record.command);
	run_deinit(&attachment->run);
	if (attachment->pidfd >= 0)
		close(attachment->pidfd);
}
