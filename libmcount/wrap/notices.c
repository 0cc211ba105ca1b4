/* Wrappers that only tell the recorder something: a thread's new name, an exit, a fork or a kill.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "session/fork.h"
#include "session/process.h"
#include "session/session.h"
#include "wrap/next.h"

EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
	int error = NEXT(pthread_setname_np)(thread, name);
	clockid_t clock;

	/* The kernel makes a thread's clock id from its tid. */
	if (!error && !pthread_getcpuclockid(thread, &clock))
		process_notify_text(FTR_NOTICE_THREAD_NAME, ~(clock >> 3), name);
	return error;
}

EXPORT void _exit(int status)
{
	process_notify_exit();
	NEXT(_exit)(status);
	__builtin_unreachable();
}

EXPORT void _Exit(int status) __attribute__((alias("_exit"), noreturn));

/* Unlike fork, this runs no handlers. */
EXPORT pid_t _Fork(void)
{
	fork_prepare();

	pid_t pid = NEXT(_Fork)();

	if (pid)
		fork_finish_parent();
	else
		fork_finish_child();
	return pid;
}

/* Only its parent can learn which signal ended a process. */
static void tell_of_kill(pid_t child, int signal)
{
	process_notify(&(struct notice){
		.kind = FTR_NOTICE_KILLED, .id = child, .value = (uint32_t)signal });
}

static pid_t after_wait(pid_t child, const int *status)
{
	if (child > 0 && WIFSIGNALED(*status))
		tell_of_kill(child, WTERMSIG(*status));
	return child;
}

EXPORT pid_t waitpid(pid_t pid, int *status, int options)
{
	int own;

	return after_wait(NEXT(waitpid)(pid, status ?: &own, options), status ?: &own);
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
	int own;

	return after_wait(NEXT(wait4)(pid, status ?: &own, options, usage), status ?: &own);
}

EXPORT pid_t wait(int *status)
{
	int own;

	return after_wait(NEXT(waitpid)(-1, status ?: &own, 0), status ?: &own);
}

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	const int result = NEXT(waitid)(type, id, info, options);

	if (!result && info && info->si_pid &&
	    (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED))
		tell_of_kill(info->si_pid, info->si_status);
	return result;
}
