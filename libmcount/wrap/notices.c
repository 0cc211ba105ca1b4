/* Wrappers that only tell the recorder something: a thread's new name, an exit or a fork. */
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
