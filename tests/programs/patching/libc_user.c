/* Uses the parts of libc that depend most on the stack, on four threads. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define THREADS 4
#define ROUNDS 100

static _Thread_local sigjmp_buf recovery;

static void on_signal(int number)
{
	siglongjmp(recovery, number);
}

static void *work(void *result)
{
	for (volatile int i = 0; i < ROUNDS; i++) {
		char *text;

		if (asprintf(&text, "%d.5", i) < 0)
			exit(1);
		*(double *)result += strtod(text, NULL) + strverscmp(text, text);
		free(text);
		if (!sigsetjmp(recovery, 1))
			raise(SIGUSR1);
	}
	pthread_exit(result);
}

static void *wait_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void in_fiber(void)
{
	puts("fiber");
}

static void run_fiber(void)
{
	static char stack[1 << 16];
	ucontext_t fiber, home;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &home;
	makecontext(&fiber, in_fiber, 0);
	swapcontext(&home, &fiber);
}

int main(void)
{
	pthread_t threads[THREADS], waiter;
	double sums[THREADS] = { 0 };
	void *result;
	int status = 0;

	signal(SIGUSR1, on_signal);
	pthread_create(&waiter, NULL, wait_for_ever, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, &sums[i]);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &result);
		printf("%g\n", *(double *)result);
	}
	pthread_cancel(waiter);
	pthread_join(waiter, &result);
	puts(result == PTHREAD_CANCELED ? "cancelled" : "not cancelled");
	run_fiber();
	puts(dlopen("libm.so.6", RTLD_NOW) && dlsym(RTLD_NEXT, "puts") ? "loaded" : "not loaded");
	if (!fork())
		_exit(3);
	wait(&status);
	/* NOLINTNEXTLINE(cert-env33-c): its child shares our memory */
	printf("%d %d\n", WEXITSTATUS(status), WEXITSTATUS(system("exit 4")));
	return 0;
}
