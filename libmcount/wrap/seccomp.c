#include "wrap/seccomp.h"

#include <sys/single_threaded.h>

#include <ftr/runtime_calls.h>

#include "session/module.h"
#include "session/process.h"
#include "session/session.h"
#include "system/kernel.h"

/* Time for other threads to leave a hook's slow path, since the filter may bind them too. */
#define SETTLING_NS 2000000
#define MAX_SETTLINGS 500

static uint32_t action_for_usual(const struct ftr_usual_call *usual, uint32_t length)
{
	return sandbox_action(ftr_usual_call_data(usual), length);
}

/* The first essential system call that the filters within that length forbid, or -1. */
static int first_forbidden(uint32_t length)
{
	for (size_t i = 0; i < sizeof(ftr_essential_calls) / sizeof(*ftr_essential_calls); i++)
		if (!ftr_seccomp_allows(action_for_usual(&ftr_essential_calls[i], length)))
			return ftr_essential_calls[i].number;
	return -1;
}

bool seccomp_allows_exec(void)
{
	for (size_t i = 0; i < sizeof(ftr_other_calls) / sizeof(*ftr_other_calls); i++) {
		const uint32_t action = action_for_usual(&ftr_other_calls[i], sandbox.length);

		if (!ftr_seccomp_allows(action) && action != SECCOMP_RET_ERRNO)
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
