/* What happens when the runtime is loaded and when the program ends. Hooks may run outside both. */
#include <errno.h>
#include <sys/gmon.h>

#include "clock.h"
#include "fork.h"
#include "process.h"
#include "session.h"
#include "thread.h"

__attribute__((constructor)) static void start(void)
{
	if (!session_active())
		return;

	int saved_errno = errno;

	clock_init();
	process_announce();
	thread_watch_ends();
	fork_init();
	errno = saved_errno;
}

__attribute__((destructor)) static void finish(void)
{
	process_notify(&(struct notice){ .kind = FTR_NOTICE_EXITING });
}

/* The start-up code of a program linked with -pg calls these to run gprof's timer and output. */
EXPORT void __monstartup(unsigned long low, unsigned long high)
{
}

EXPORT void monstartup(unsigned long low, unsigned long high)
{
}

EXPORT void _mcleanup(void)
{
}

EXPORT void moncontrol(int mode);
EXPORT void moncontrol(int mode)
{
}

/* AddressSanitizer otherwise refuses to start after a preloaded library. */
EXPORT const char *__asan_default_options(void);
EXPORT __attribute__((weak)) const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
