/* prctl and syscall, some of whose requests bear on tracing. */
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "session/process.h"
#include "session/session.h"
#include "system/kernel.h"
#include "wrap/next.h"
#include "wrap/seccomp.h"

struct call {
	long number;
	long arguments[6];
	bool is_by_prctl; /* and not by syscall */
};

static long make(const struct call *call)
{
	const long *words = call->arguments;

	if (call->is_by_prctl)
		return NEXT(prctl)((int)words[0], words[1], words[2], words[3], words[4]);
	return NEXT(syscall)(call->number, words[0], words[1], words[2], words[3], words[4],
			     words[5]);
}

/* Some programs pass a bad filter on purpose, to learn what the kernel supports. */
static bool is_readable(const struct sock_fprog *filter)
{
	return filter && (sandbox_exists() || (kernel_can_read(&filter->filter) && filter->len &&
					       kernel_can_read(filter->filter) &&
					       kernel_can_read(filter->filter + filter->len - 1)));
}

/* With no filter, the call forbids everything that the runtime needs. */
static long make_restricting(const struct call *call, const struct sock_fprog *filter,
			     bool may_give_descriptor)
{
	const struct sandbox before = seccomp_prepare(filter);
	const long result = make(call);

	if (result < 0 || (result && !may_give_descriptor))
		seccomp_undo(before);
	return result;
}

static long make_seccomp(const struct call *call)
{
	const unsigned operation = (unsigned)call->arguments[0],
		       flags = (unsigned)call->arguments[1];
	const struct sock_fprog *filter = (const struct sock_fprog *)call->arguments[2];

	if (operation == SECCOMP_SET_MODE_STRICT && !flags && !filter)
		return make_restricting(call, NULL, false);
	if (operation == SECCOMP_SET_MODE_FILTER && is_readable(filter))
		return make_restricting(call, filter, flags & SECCOMP_FILTER_FLAG_NEW_LISTENER);
	return make(call);
}

static long make_prctl(const struct call *call)
{
	const int option = (int)call->arguments[0], mode = (int)call->arguments[1];
	const struct sock_fprog *filter = (const struct sock_fprog *)call->arguments[2];

	if ((option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT) ||
	    (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV))
		return make_restricting(call, NULL, false);
	if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER && is_readable(filter))
		return make_restricting(call, filter, false);

	const long result = make(call);
	char name[FTR_THREAD_NAME_SIZE] = "";

	if (option == PR_SET_NAME && !result && !SYSCALL(SYS_prctl, PR_GET_NAME, name))
		process_notify_text(FTR_NOTICE_THREAD_NAME, (pid_t)SYSCALL(SYS_gettid), name);
	return result;
}

EXPORT int prctl(int option, ...)
{
	struct call call = { SYS_prctl, { option }, true };
	va_list list;

	va_start(list, option);
	for (int i = 1; i < 5; i++)
		call.arguments[i] = va_arg(list, long);
	va_end(list);
	return (int)make_prctl(&call);
}

__attribute__((noinline)) static long intercept(long number, long a, long b, long c, long d, long e,
						long f)
{
	const struct call call = { number, { a, b, c, d, e, f }, false };

	switch (number) {
	case SYS_seccomp:
		return make_seccomp(&call);
	case SYS_prctl:
		return make_prctl(&call);
	case SYS_execve:
		return own_execve((const char *)a, (char **)b, (char **)c);
	case SYS_execveat:
		return own_execveat((int)a, (const char *)b, (char **)c, (char **)d, (int)e);
	case SYS_mlockall:
		return own_mlockall((int)a);
	default:
		process_notify_exit();
		return make(&call);
	}
}

/* With all its arguments named, the compiler can pass the call on by a jump. */
EXPORT long wrapped_syscall(long number, long a, long b, long c, long d, long e,
			    long f) __asm__("syscall");
EXPORT long wrapped_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_seccomp || number == SYS_prctl || number == SYS_execve ||
	    number == SYS_execveat || number == SYS_mlockall || number == SYS_exit_group)
		return intercept(number, a, b, c, d, e, f);
	return NEXT(syscall)(number, a, b, c, d, e, f);
}
