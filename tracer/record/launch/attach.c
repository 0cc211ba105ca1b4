#include "record/launch/attach.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "record/launch/signals.h"

/* A process's times are gone with it, so they are read all along. */
#define READ_USAGE_NS (100 * NS_PER_MS)

static bool refuse_pid(pid_t pid)
{
	if (errno == ESRCH)
		return fail("cannot sample process %d: there is none", pid);
	if (errno == EMFILE)
		return fail("cannot sample process %d: 'ulimit -Hn' allows too few descriptors",
			    pid);
	if (errno == EINVAL || errno == ENOENT)
		return fail("cannot sample %d: that is a thread; give its process's id", pid);
	return fail("cannot sample process %d: pidfd_open: %m", pid);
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
	const struct run *run = &attachment->run;
	const uint64_t elapsed = monotonic_ns() - run->parts.timebase->origin - run->record.start;

	return attachment->duration ? attachment->duration - MIN(elapsed, attachment->duration) :
				      UINT64_MAX;
}

static bool is_over(struct run *run, uint64_t now, uint64_t finish_asked_at)
{
	struct attachment *attachment = (struct attachment *)run;
	const struct output *output = run->parts.output;
	const bool ends = attachment->has_ended || !time_left(attachment) || signals_relay(0) ||
			  finish_asked_at || output->stopped_at || output->writer->error;

	if (ends || now - attachment->usage_read_at >= READ_USAGE_NS) {
		read_usage(attachment);
		attachment->usage_read_at = now;
	}
	run->end.time = timebase_now_ns(run->parts.timebase);
	return ends;
}

/* No runtime rings the doorbell, and a signal ends this sleep too. */
static void sleep_on_process(struct run *run, uint32_t ticket, uint64_t ns)
{
	struct attachment *attachment = (struct attachment *)run;
	const uint64_t left = time_left(attachment);
	const struct timespec limit = { .tv_nsec = (long)MIN(MIN(ns, left), READ_USAGE_NS) };

	if (ticket == segment_ticket(run->parts.segment))
		attachment->has_ended = ppoll(&(struct pollfd){ attachment->pidfd, POLLIN, 0 }, 1,
					      &limit, NULL) > 0;
}

bool attachment_start(struct attachment *attachment)
{
	struct run *run = &attachment->run;
	const pid_t pid = attachment->pid;
	AUTO_FREE char *directory = text_format("/proc/%d/cwd", pid);

	run->is_over = is_over;
	run->sleep = sleep_on_process;
	run->end.ending = ENDING_DETACHED;
	attachment->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (attachment->pidfd < 0)
		return refuse_pid(pid);
	processes_begin_run(run->parts.processes, 1);
	run->record.start = monotonic_ns() - run->parts.timebase->origin;
	attachment->status = proc_status(pid);
	if (!sampler_attach(run->parts.sampler, pid))
		return false;
	run->record.directory = realpath(directory, NULL);
	run->record.command = run->parts.processes->all.items[0]->record.command;
	signals_start(run->parts.segment);
	if (!attachment->duration)
		log_message(
			"sampling process %d until it ends; Ctrl-C finishes the trace and leaves it running",
			pid);
	return true;
}

void attachment_deinit(struct attachment *attachment)
{
	run_deinit(&attachment->run);
	if (attachment->pidfd >= 0)
		close(attachment->pidfd);
}
