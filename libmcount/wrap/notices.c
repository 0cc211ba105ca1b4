/* Wrappers that only tell the recorder something: a thread's new name, or the moment of exit. */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bytes.h"
#include "kernel.h"
#include "next.h"
#include "process.h"
#include "session.h"

static void note_name(pid_t tid, const char *name)
{
	process_notify(&(struct notice){
		.kind = FTR_NOTICE_THREAD_NAME,
		.id = tid,
		.words = (const char *[]){ name, NULL },
	});
}

EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
	int error = NEXT(pthread_setname_np)(thread, name);
	clockid_t clock;

	/* The kernel makes a thread's clock id from its tid. */
	if (!error && !pthread_getcpuclockid(thread, &clock))
		note_name(~(clock >> 3), name);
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
		note_name((pid_t)SYSCALL(SYS_gettid), name);
	}
	return result;
}

EXPORT void _exit(int status)
{
	process_notify(&(struct notice){ .kind = FTR_NOTICE_EXITING });
	NEXT(_exit)(status);
	__builtin_unreachable();
}

EXPORT void _Exit(int status)
{
	_exit(status);
}
