#include "wrap/seccomp.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "session/module.h"
#include "session/process.h"
#include "session/session.h"
#include "system/kernel.h"

/* Time for other threads to leave a hook's slow path, since the filter may bind them too. */
#define SETTLING_NS 2000000
#define MAX_SETTLINGS 500
/* Stands for an address, or another argument that a filter cannot sensibly test. */
#define ANY 0x10000

struct usual_call {
	short number;
	int arguments[4];
};

/* Without one of these a thread could not get a new chunk, or describe a new site. */
static const struct usual_call essential_calls[] = {
	{ SYS_futex, { ANY, FUTEX_WAIT } },
	{ SYS_futex, { ANY, FUTEX_WAKE, 1 } },
	{ SYS_rt_sigprocmask, { SIG_SETMASK, ANY, ANY, sizeof(uint64_t) } },
	{ SYS_mmap, { 0, ANY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS } },
	{ SYS_munmap, { ANY, ANY } },
	{ SYS_mprotect, { ANY, ANY, PROT_READ | PROT_WRITE } },
	{ SYS_getpid, { 0 } },
	{ SYS_gettid, { 0 } },
};

/* These may fail, but a runtime that does not know the filters would make them. */
static const struct usual_call other_calls[] = {
#ifdef SYS_arch_prctl
	{ SYS_arch_prctl, { ARCH_GET_FS, ANY } },
#endif
	{ SYS_shmctl, { ANY, IPC_STAT, ANY } },
	{ SYS_shmat, { ANY } },
	{ SYS_shmdt, { ANY } },
	{ SYS_madvise, { ANY, ANY, MADV_DONTDUMP } },
	{ SYS_madvise, { ANY, ANY, MADV_WIPEONFORK } },
	{ SYS_madvise, { ANY, ANY, MADV_POPULATE_WRITE } },
	{ SYS_mremap, { ANY, ANY, ANY, MREMAP_MAYMOVE | MREMAP_FIXED } },
	{ SYS_mprotect, { ANY, ANY, PROT_READ | PROT_EXEC } },
	{ SYS_mprotect, { ANY, ANY, PROT_READ | PROT_WRITE | PROT_EXEC } },
	{ SYS_rt_sigprocmask, { -1, ANY, 0, sizeof(uint64_t) } },
	{ SYS_prctl, { PR_GET_NAME, ANY } },
	{ SYS_process_vm_readv, { ANY, ANY, 1, ANY } },
	{ SYS_readlinkat, { AT_FDCWD, ANY, ANY, ANY } },
	{ SYS_newfstatat, { AT_FDCWD, ANY, ANY } },
	{ SYS_faccessat, { AT_FDCWD, ANY, R_OK } },
	{ SYS_getcwd, { ANY, ANY } },
	{ SYS_getppid, { 0 } },
	{ SYS_geteuid, { 0 } },
	{ SYS_clock_gettime, { CLOCK_MONOTONIC, ANY } },
};

static uint32_t action_for_usual(const struct usual_call *usual, uint32_t length)
{
	struct seccomp_data call = { .nr = usual->number };

	for (size_t i = 0; i < sizeof(usual->arguments) / sizeof(int); i++)
		call.args[i] = (uint64_t)(int64_t)usual->arguments[i];
	return sandbox_action(call, length);
}

/* The first essential system call that the filters within that length forbid, or -1. */
static int first_forbidden(uint32_t length)
{
	for (size_t i = 0; i < sizeof(essential_calls) / sizeof(*essential_calls); i++)
		if (!sandbox_action_allows(action_for_usual(&essential_calls[i], length)))
			return essential_calls[i].number;
	return -1;
}

bool seccomp_allows_exec(void)
{
	for (size_t i = 0; i < sizeof(other_calls) / sizeof(*other_calls); i++) {
		const uint32_t action = action_for_usual(&other_calls[i], sandbox.length);

		if (!sandbox_action_allows(action) && action != SECCOMP_RET_ERRNO)
			return false;
	}
	return true;
}

/* Everything that needs a system call or the clock must be done while that is still allowed. */
static void stop_tracing(int forbidden)
{
	process_announce();
	module_wait_until_symbolized();
	process_notify(&(struct notice){ .kind = FTR_NOTICE_SANDBOXED, .id = forbidden });
	__atomic_store_n(&sandbox.has_stopped_tracing, true, __ATOMIC_SEQ_CST);
	process_close_fast_paths();
	for (int i = 0; i < MAX_SETTLINGS && !__libc_single_threaded; i++) {
		SYSCALL(SYS_nanosleep, &(struct timespec){ .tv_nsec = SETTLING_NS });
		if (__atomic_load_n(&process_page.sandbox_holds, __ATOMIC_SEQ_CST) <= 0)
			break;
	}
}

struct sandbox seccomp_prepare(const struct sock_fprog *filter)
{
	const struct sandbox before = sandbox;
	const uint32_t length = filter ? sandbox_store(filter) : 0;
	const int forbidden = length ? first_forbidden(length) : -1;

	if ((!length || forbidden >= 0) && session_active())
		stop_tracing(forbidden);
	if (length)
		__atomic_store_n(&sandbox.length, length, __ATOMIC_RELEASE);
	else
		sandbox.forbids_all = true;
	return before;
}

void seccomp_undo(struct sandbox before)
{
	const bool resumes = sandbox.has_stopped_tracing && !before.has_stopped_tracing;

	sandbox = before;
	if (resumes) {
		process_reopen_fast_paths();
		process_notify(&(struct notice){ .kind = FTR_NOTICE_SANDBOX_FAILED });
	}
}
