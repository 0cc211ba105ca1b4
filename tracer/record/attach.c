#include "record/attach.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "record/stream/drain.h"
#include "record/launch/signals.h"
#include "record/output/ring.h"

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

bool attachment_init(struct attachment *attachment, struct recording *recording,
		     struct record_request *request)
{
	const pid_t pid = request->pid;

	*attachment = (struct attachment){ .run.waits = WAITS_OFF,
					   .pidfd = (int)syscall(SYS_pidfd_open, pid, 0) };
	if (attachment->pidfd < 0)
		return refuse_pid(pid);
	recording->run = 1;
	attachment->run.start = monotonic_ns() - recording->timebase.origin;
	attachment->status = proc_status(pid);
	if (!sampler_attach(&recording->sampler, pid))
		return false;

	AUTO_FREE char *directory = text_format("/proc/%d/cwd", pid);

	attachment->run.directory = realpath(directory, NULL);
	request->command = recording->processes.all.items[0]->record.command;
	return true;
}

void attachment_deinit(struct attachment *attachment)
{
	run_deinit(&attachment->run);
	if (attachment->pidfd >= 0)
		close(attachment->pidfd);
}

static bool ends_within(const struct attachment *attachment, uint64_t ns)
{
	return ppoll(&(struct pollfd){ attachment->pidfd, POLLIN, 0 }, 1,
		     &(struct timespec){ .tv_nsec = (long)ns }, NULL) > 0;
}

/* Its times are gone with it, so they are read all along. */
static void note_usage(struct attachment *attachment, pid_t pid)
{
	struct proc_status now = proc_status(pid);
	const struct proc_status *start = &attachment->status;
	struct trace_end *usage = &attachment->run.supervision.usage;

	if (now.user_time + now.system_time <= start->user_time + start->system_time)
		return;
	usage->user_time = now.user_time - MIN(now.user_time, start->user_time);
	usage->system_time = now.system_time - MIN(now.system_time, start->system_time);
}

static void watch(struct attachment *attachment, struct recording *recording,
		  const struct record_request *request)
{
	uint64_t now = monotonic_ns(), flushed_at = now, noted_at = now;
	const uint64_t start = recording->timebase.origin + attachment->run.start;
	const uint64_t limit = request->duration ?: UINT64_MAX;

	for (; now - start < limit && !signals_relay(0) && !recording->writer.error;
	     now = monotonic_ns()) {
		uint64_t pause = drain_news(recording) ? POLL_NS : CHECK_RINGS_NS;

		control_serve(recording);
		if (recording->control.finish_asked_at)
			break;
		if (limit_is_reached(recording, now)) {
			limit_stop(recording);
			break;
		}
		if (now - noted_at >= CHECK_THREADS_NS) {
			note_usage(attachment, request->pid);
			noted_at = now;
		}
		if (now - flushed_at >= FLUSH_NS) {
			drain_everything(recording);
			flushed_at = now;
		}
		snapshots_tend(recording, now);
		if (ends_within(attachment, MIN(pause, limit - (now - start))))
			break;
	}
	note_usage(attachment, request->pid);
}

struct trace_end attachment_follow(struct attachment *attachment, struct recording *recording,
				   const struct record_request *request)
{
	run_write_record(&attachment->run, recording, request);
	signals_start(&recording->segment);
	if (!request->duration)
		log_message(
			"sampling process %d until it ends; Ctrl-C finishes the trace and leaves it running",
			request->pid);
	watch(attachment, recording, request);
	attachment->run.supervision.ended_at = timebase_now(&recording->timebase);

	struct trace_end end = run_finish(&attachment->run, recording, request, true);

	end.ending = ENDING_DETACHED;
	return end;
}
