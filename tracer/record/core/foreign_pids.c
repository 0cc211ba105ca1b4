#include "record/core/foreign_pids.h"

#include <unistd.h>

#include "base/proc.h"

void foreign_pids_init(struct foreign_pids *foreign, pid_t pid)
{
	const uint64_t theirs = proc_namespace(pid, "pid");

	foreign->namespace = theirs == proc_namespace(getpid(), "pid") ? 0 : (uint32_t)theirs;
}

void foreign_pids_deinit(struct foreign_pids *foreign)
{
	map_deinit(&foreign->ours);
}

/* With a process, the id is of one of its threads. Returns 0 if it is unknown. */
static pid_t translate(struct foreign_pids *foreign, pid_t id, pid_t process)
{
	const pid_t known = (pid_t)map_get(&foreign->ours, (uint32_t)id);

	if (id <= 0 || (known && proc_innermost_pid(known) == id))
		return known;

	AUTO_FREE pid_list candidates = process ? proc_threads(process) : proc_all();

	/* The newest are the likeliest. */
	while (candidates.count--) {
		const pid_t candidate = candidates.items[candidates.count];

		if (proc_namespace(candidate, "pid") == foreign->namespace &&
		    proc_innermost_pid(candidate) == id) {
			map_put(&foreign->ours, (uint32_t)id, (uint32_t)candidate);
			return candidate;
		}
	}
	return known;
}

static pid_t our_pid(struct foreign_pids *foreign, uint32_t namespace, pid_t pid)
{
	return namespace && namespace == foreign->namespace ? translate(foreign, pid, 0) : 0;
}

void foreign_pids_translate_chunk(struct foreign_pids *foreign, struct ftr_chunk *first)
{
	const pid_t pid = our_pid(foreign, first->foreign_pids, first->pid);
	const pid_t tid = pid ? translate(foreign, first->tid, pid) : 0;

	if (tid) {
		first->pid = pid;
		first->tid = tid;
		first->foreign_pids = 0;
	}
}

void foreign_pids_translate_notice(struct foreign_pids *foreign, struct ftr_notice *notice)
{
	const pid_t pid = our_pid(foreign, notice->foreign_pids, notice->pid);
	const bool names_thread = notice->kind == FTR_NOTICE_THREAD_NAME;

	if (!pid)
		return;
	notice->pid = pid;
	notice->foreign_pids = 0;
	if (names_thread || notice->kind == FTR_NOTICE_STARTED ||
	    notice->kind == FTR_NOTICE_FORKED || notice->kind == FTR_NOTICE_SPAWNED ||
	    notice->kind == FTR_NOTICE_KILLED)
		notice->id = translate(foreign, notice->id, names_thread ? pid : 0);
}
