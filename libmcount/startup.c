/*
 * What happens when the runtime is loaded and when the program ends. Hooks may run before the first
 * and after the second.
 */
#include "startup.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/gmon.h>
#include <unistd.h>

#include "session/clock.h"
#include "session/fork.h"
#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "system/kernel.h"

void startup_watch_process(void)
{
	static bool is_watching;

	this_thread.in_runtime = true;
	clock_init();
	if (!is_watching) {
		thread_watch_ends();
		fork_init();
	}
	is_watching = true;
	this_thread.in_runtime = false;
}

__attribute__((constructor)) static void start(int argc, char **argv)
{
	session_set_arguments(argv);
	if (!session_active())
		return;

	int saved_errno = errno;

	startup_watch_process();
	this_thread.in_runtime = true;
	process_announce();
	this_thread.in_runtime = false;
	errno = saved_errno;
}

__attribute__((destructor)) static void finish(void)
{
	process_notify_exit();
}

/* This serves static programs, whose forked children would otherwise seem to have crashed. */
EXPORT __attribute__((weak)) void _exit(int status)
{
	process_notify_exit();
	for (;;)
		SYSCALL(SYS_exit_group, status);
}

EXPORT __attribute__((weak)) void _Exit(int status)
{
	_exit(status);
}

/* The start-up code of a program linked with -pg calls these to run gprof's timer and output. */
EXPORT __attribute__((weak)) void __monstartup(unsigned long low, unsigned long high)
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
