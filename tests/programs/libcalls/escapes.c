/* Library calls that return twice, never, or on another stack. The argument chooses which. */
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "callee.h"

#define ROUNDS 3

static sigjmp_buf landing;
static ucontext_t home, fiber;
static volatile int steps;

APART static int jump_out(int value)
{
	longjmp(landing, 1);
}

APART static void with_longjmp(void)
{
	for (steps = 0; steps < ROUNDS; steps++) {
		if (!setjmp(landing))
			apply(jump_out, 0);
		once(0);
	}
}

/* One call of setjmp returns many times. */
APART static void with_retries(void)
{
	setjmp(landing);
	once(0);
	if (++steps < ROUNDS)
		longjmp(landing, 1);
}

static void on_signal(int number)
{
	siglongjmp(landing, 1);
}

APART static void with_siglongjmp(void)
{
	signal(SIGUSR1, on_signal);
	for (steps = 0; steps < ROUNDS; steps++) {
		if (!sigsetjmp(landing, 1))
			raise(SIGUSR1);
		once(0);
	}
}

APART static void with_setcontext(void)
{
	getcontext(&home);
	once(0);
	if (++steps < ROUNDS)
		setcontext(&home);
	NO_TAIL_CALL();
}

static void in_fiber(void)
{
	for (;; steps++) {
		looped(0);
		swapcontext(&fiber, &home);
	}
}

APART static void with_swapcontext(void)
{
	static char stack[1 << 16];

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&fiber, in_fiber, 0);
	for (int i = 0; i < ROUNDS; i++) {
		swapcontext(&home, &fiber);
		once(0);
	}
}

#define WITH_CHILD(name, start)                             \
	APART static void name(void)                        \
	{                                                   \
		for (int i = 0; i < ROUNDS; i++) {          \
			int status;                         \
			pid_t child = start();              \
                                                            \
			if (!child)                         \
				_exit(looped(0));           \
			waitpid(child, &status, 0);         \
			steps += once(WEXITSTATUS(status)); \
		}                                           \
	}

WITH_CHILD(with_fork, fork)
WITH_CHILD(with_vfork, vfork)

APART static void with_exec(void)
{
	execl("/proc/self/exe", "escapes", "exit", NULL);
}

static void at_exit(void)
{
	dprintf(1, "%d\n", once(0));
}

APART static void with_exit(void)
{
	atexit(at_exit);
	exit(3);
}

APART static void with_abort(void)
{
	once(0);
	abort();
}

static void clean_up(const int *unused)
{
	steps += once(0);
}

static int leave_thread(int value)
{
	pthread_exit(NULL);
}

static int wait_for_cancel(int value)
{
	pthread_cancel(pthread_self());
	return pause() + 1;
}

/* Built with -fexceptions, so the clean-up runs only if the unwinder gets through apply. */
static void *in_thread(void *callback)
{
	__attribute__((cleanup(clean_up))) int guard = 0;

	apply(callback, guard);
	return NULL;
}

APART static void run_thread(int_function *callback)
{
	pthread_t thread;

	pthread_create(&thread, NULL, in_thread, callback);
	pthread_join(thread, NULL);
}

static void with_pthread_exit(void)
{
	run_thread(leave_thread);
}

static void with_cancel(void)
{
	run_thread(wait_for_cancel);
}

static int count_frames(int value)
{
	void *frames[32];

	return backtrace(frames, 32);
}

static void with_backtrace(void)
{
	steps = apply(count_frames, 0);
}

/* Not strcmp, which would be one more library call to count. */
__attribute__((no_instrument_function)) static int is_same(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "longjmp", with_longjmp },
		{ "retries", with_retries },
		{ "siglongjmp", with_siglongjmp },
		{ "setcontext", with_setcontext },
		{ "swapcontext", with_swapcontext },
		{ "fork", with_fork },
		{ "vfork", with_vfork },
		{ "exec", with_exec },
		{ "exit", with_exit },
		{ "abort", with_abort },
		{ "pthread_exit", with_pthread_exit },
		{ "cancel", with_cancel },
		{ "backtrace", with_backtrace },
	};

	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		if (is_same(argv[1], ways[i].name))
			ways[i].run();
	printf("%d\n", steps);
	return 0;
}
