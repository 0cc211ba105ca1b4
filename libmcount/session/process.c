#include "session/process.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "session/chunk.h"
#include "session/module.h"
#include "session/polled_exit.h"
#include "session/session.h"
#include "session/thread.h"
#include "system/bytes.h"
#include "system/kernel.h"

struct process_page process_page;

/* A fork does not wipe these, so in a new child they describe the parent. */
static uint32_t last_announced;
static uint32_t foreign_pids;
static uint32_t last_used_id; /* in earlier sessions */
static long unwiped_pid; /* this process's pid if the system ignores MADV_WIPEONFORK; else 0 */

static uint32_t other_pid_namespace(void)
{
	struct stat status = { 0 };

	if (shared->pid_namespace &&
	    !SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0))
		return status.st_ino == shared->pid_namespace ? 0 : (uint32_t)status.st_ino;
	/* A namespace's first process, and any that joined it, has a parent outside. */
	return foreign_pids ?: SYSCALL(SYS_getppid) == 0;
}

uint32_t process_foreign_pids(void)
{
	/* A vfork child shares the variable with its parent, but perhaps not the namespace. */
	return this_thread.vfork_depth ? other_pid_namespace() : foreign_pids;
}

uint64_t process_foreign_namespace(void)
{
	struct stat status = { 0 };

	SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0);
	return status.st_ino == shared->pid_namespace ? 0 : status.st_ino;
}

static uint32_t current_id(void)
{
	return this_thread.vfork_depth ? this_thread.vfork_process : process_id();
}

void process_notify(const struct notice *notice)
{
	uint32_t chunk = session_active() ? chunk_take(FTR_POOL_SMALL) : FTR_NO_CHUNK;

	if (chunk == FTR_NO_CHUNK)
		return;

	struct ftr_notice *out = &FTR_ENTRY(shared, small, chunk).notice;
	size_t used = 0;

	for (const char *const *word = notice->words; word && *word; word++) {
		size_t size = text_length(*word) + 1, room = sizeof(out->text) - used;

		size = size < room ? size : room;
		bytes_copy(out->text + used, *word, size);
		used += size;
	}
	if (notice->span)
		bytes_copy(out->text, notice->span, used = sizeof(*notice->span));
	out->text_length = (uint32_t)used;
	out->time = shared->chunks[chunk].taken_at;
	out->kind = notice->kind;
	out->process = current_id();
	out->pid = (int32_t)SYSCALL(SYS_getpid);
	out->id = notice->id;
	out->value = notice->value;
	out->foreign_pids = process_foreign_pids();
	chunk_publish(chunk, FTR_CHUNK_NOTICE);
}

void process_check_for_fork(void)
{
	if (!unwiped_pid || !process_page.id || this_thread.vfork_depth ||
	    unwiped_pid == SYSCALL(SYS_getpid))
		return;
	process_page.id = 0;
	thread_drop_counts();
	process_notify_text(
		FTR_NOTICE_WARNING, 0,
		"a process was made by clone or a raw system call, and this system ignores MADV_WIPEONFORK; some of its first calls, and of its parent's, may be lost or misplaced");
}

void process_close_fast_paths(void)
{
	/* A vfork child shares the page with its parent, and has only one thread. */
	if (this_thread.vfork_depth)
		thread_allow_fast_paths(false);
	else
		__atomic_store_n(&process_page.id, process_page.id | PROCESS_CLOSED,
				 __ATOMIC_SEQ_CST);
}

void process_reopen_fast_paths(void)
{
	__atomic_and_fetch(&process_page.id, ~PROCESS_CLOSED, __ATOMIC_SEQ_CST);
}

/* This counts and then reads the flag; wrap/seccomp.c sets the flag and then reads the count. */
bool process_hold_sandbox(void)
{
	if (sandbox_has_stopped_tracing())
		return false;
	__atomic_add_fetch(&process_page.sandbox_holds, 1, __ATOMIC_SEQ_CST);
	if (!__atomic_load_n(&sandbox.has_stopped_tracing, __ATOMIC_SEQ_CST))
		return true;
	process_release_sandbox();
	return false;
}

void process_release_sandbox(void)
{
	__atomic_sub_fetch(&process_page.sandbox_holds, 1, __ATOMIC_RELEASE);
}

/* Shared memory cannot be wiped, so a system that accepts the advice for it ignores the advice. */
static bool have_page_wiped(void)
{
	return !SYSCALL(SYS_madvise, &process_page, sizeof(process_page), MADV_WIPEONFORK) &&
	       SYSCALL(SYS_madvise, shared, arch_page_size(), MADV_WIPEONFORK);
}

void process_notify_exit(void)
{
	process_check_for_fork();
	if (session_active() && thread_has_stream()) {
		polled_exit_check((uintptr_t)__builtin_frame_address(0));
		thread_record_cpu_time();
	}
	process_notify(&(struct notice){ .kind = FTR_NOTICE_EXITING });
	module_wait_until_symbolized();
}

static void send_announcement(uint32_t parent)
{
	struct notice notice = {
		.kind = parent ? FTR_NOTICE_FORKED : FTR_NOTICE_STARTED,
		.id = (int32_t)SYSCALL(SYS_getppid),
		.value = parent ? parent : module_of_executable().index,
		.words = parent ? NULL : (const char *const *)session_arguments(),
	};

	process_notify(&notice);
}

uint32_t process_announce(void)
{
	if (current_id())
		return current_id();

	uint32_t none = 0, parent = last_announced, id = session_new_id(&shared->last_process);

	if (this_thread.vfork_depth) {
		this_thread.vfork_process = id;
	} else {
		unwiped_pid = have_page_wiped() ? 0 : SYSCALL(SYS_getpid);
		foreign_pids = other_pid_namespace();
		if (!__atomic_compare_exchange_n(&process_page.id, &none, id, false,
						 __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
			return none & ~PROCESS_CLOSED;
		last_announced = id;
	}
	send_announcement(parent);
	return id;
}

void process_reset(void)
{
	last_used_id = last_announced ?: last_used_id;
	last_announced = 0;
	bytes_clear(&process_page, offsetof(struct process_page, count_blocks) +
					   sizeof(process_page.count_blocks));
}

void process_skip_used_ids(void)
{
	shared->last_process = last_used_id;
	foreign_pids = other_pid_namespace();
}
