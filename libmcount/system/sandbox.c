#include "system/sandbox.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "session/module.h"
#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "system/kernel.h"
#include "system/seccomp_filter.h"

/* The kernel accepts no more instructions in all, and counts four extra for each filter. */
#define MAX_INSTRUCTIONS 32768
/* Time for other threads to leave a hook's slow path, since the filter may bind them too. */
#define SETTLING_NS 2000000
#define MAX_SETTLINGS 500
/* Stands for an address, or another argument that a filter cannot sensibly test. */
#define ANY 0x10000

struct sandbox sandbox;

static struct sock_filter *filters;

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

/* The strictest of the filters' actions, which is the least of them as a signed number. */
static uint32_t action_for(struct seccomp_data call, uint32_t length)
{
	int32_t strictest = (int32_t)SECCOMP_RET_ALLOW;

	call.arch = ARCH_AUDIT;
	call.instruction_pointer = (uintptr_t)sandbox_syscall;
	for (uint32_t at = 0; at < length; at += 1 + filters[at].k) {
		const int32_t action =
			(int32_t)seccomp_filter_run(filters + at + 1, filters[at].k, &call);

		strictest = action < strictest ? action : strictest;
	}
	return (uint32_t)strictest;
}

static bool is_allowed(uint32_t action)
{
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

long sandbox_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	const struct seccomp_data call = { .nr = (int)number, .args = { a, b, c, d, e, f } };

	if (sandbox.forbids_all || !is_allowed(action_for(call, sandbox.length)))
		return -EPERM;
	return arch_syscall(number, a, b, c, d, e, f);
}

static uint32_t action_for_usual(const struct usual_call *usual, uint32_t length)
{
	struct seccomp_data call = { .nr = usual->number };

	for (size_t i = 0; i < sizeof(usual->arguments) / sizeof(int); i++)
		call.args[i] = (uint64_t)(int64_t)usual->arguments[i];
	return action_for(call, length);
}

/* The first essential system call that the filters within that length forbid, or -1. */
static int first_forbidden(uint32_t length)
{
	for (size_t i = 0; i < sizeof(essential_calls) / sizeof(*essential_calls); i++)
		if (!is_allowed(action_for_usual(&essential_calls[i], length)))
			return essential_calls[i].number;
	return -1;
}

bool sandbox_allows_exec(void)
{
	for (size_t i = 0; i < sizeof(other_calls) / sizeof(*other_calls); i++) {
		const uint32_t action = action_for_usual(&other_calls[i], sandbox.length);

		if (!is_allowed(action) && action != SECCOMP_RET_ERRNO)
			return false;
	}
	return true;
}

/* Stores the filter, and returns the length of all filters with it; or 0 if there is no room. */
static uint32_t append(const struct sock_fprog *filter)
{
	const uint32_t length = sandbox.length + 1 + filter->len;

	filters = filters ?: kernel_allocate(MAX_INSTRUCTIONS * sizeof(*filters));
	if (!filters || length > MAX_INSTRUCTIONS)
		return 0;
	filters[sandbox.length].k = filter->len;
	bytes_copy(filters + sandbox.length + 1, filter->filter, filter->len * sizeof(*filters));
	return length;
}

/* This counts and then looks at the flag; stop_tracing sets the flag and then looks at the count.
 */
bool sandbox_hold(void)
{
	if (sandbox_has_stopped_tracing())
		return false;
	__atomic_add_fetch(&process_page.sandbox_holds, 1, __ATOMIC_SEQ_CST);
	if (!__atomic_load_n(&sandbox.has_stopped_tracing, __ATOMIC_SEQ_CST))
		return true;
	sandbox_release();
	return false;
}

void sandbox_release(void)
{
	__atomic_sub_fetch(&process_page.sandbox_holds, 1, __ATOMIC_RELEASE);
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

struct sandbox sandbox_enter(const struct sock_fprog *filter)
{
	const struct sandbox before = sandbox;
	const uint32_t length = filter ? append(filter) : 0;
	const int forbidden = length ? first_forbidden(length) : -1;

	if ((!length || forbidden >= 0) && session_active())
		stop_tracing(forbidden);
	if (length)
		__atomic_store_n(&sandbox.length, length, __ATOMIC_RELEASE);
	else
		sandbox.forbids_all = true;
	return before;
}

void sandbox_leave(struct sandbox before)
{
	const bool resumes = sandbox.has_stopped_tracing && !before.has_stopped_tracing;

	sandbox = before;
	if (resumes) {
		process_reopen_fast_paths();
		process_notify(&(struct notice){ .kind = FTR_NOTICE_SANDBOX_FAILED });
	}
}
