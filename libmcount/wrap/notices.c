/* Wrappers that only tell the recorder something: a thread's new name, an exit or a fork. */
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "fork.h"
#include "kernel.h"
#include "next.h"
#include "process.h"
#include "session.h"

EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
	int error = NEXT(pthread_setname_np)(thread, name);
	clockid_t clock;

	/* The kernel makes a thread's clock id from its tid. */
	if (!error && !pthread_getcpuclockid(thread, &clock))
		process_notify_text(FTR_NOTICE_THREAD_NAME, ~(clock >> 3), name);
	return error;
}

EXPORT int prctl(int option, ...)
{
	unsigned long words[4];
	va_list list;

	va_start(list, option);
	for (int i = 0; i < 4; i++)
		words[i] = va_arg(list, unsigned long);
	va_end(list);

	int result = NEXT(prctl)(option, words[0], words[1], words[2], words[3]);

	if (option == PR_SET_NAME && !result) {
		char name[FTR_THREAD_NAME_SIZE] = "";

		SYSCALL(SYS_prctl, PR_GET_NAME, name);
		process_notify_text(FTR_NOTICE_THREAD_NAME, (pid_t)SYSCALL(SYS_gettid), name);
	}
	return result;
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
