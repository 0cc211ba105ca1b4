/* The program of the kept traces. Its argument names a scene; each ends with one call of work(). */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include <ftr.h>

#define KEPT __attribute__((noinline)) static
#define MS 1000000L

static volatile long sink;
static jmp_buf landing;
static ucontext_t home, fiber;

KEPT int leaf(int n)
{
	sink += n;
	return n * n;
}

KEPT int branch(const char *label, double weight)
{
	return leaf(2) + leaf(3) + (int)weight + label[0];
}

KEPT void *work(void *unused)
{
	for (int i = 0; i < 3; i++)
		branch("caf\xc3\xa9 \"x\"", i + 0.5);
	return unused;
}

KEPT void nap(long ns)
{
	nanosleep(&(struct timespec){ .tv_nsec = ns }, NULL);
}

KEPT void spin(void)
{
	for (long i = 0; i < 5000000; i++)
		sink += i;
}

KEPT void family(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
	if (!fork()) {
		work(NULL);
		execl("/proc/self/exe", "subject", "plain", NULL);
	}
	wait(NULL);
}

KEPT void jump(void)
{
	longjmp(landing, 1);
}

KEPT void yield(void)
{
	swapcontext(&fiber, &home);
}

KEPT void on_signal(int number)
{
	sink = number;
}

KEPT void detours(void)
{
	static char stack[1 << 16];

	if (!setjmp(landing))
		jump();
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &home;
	makecontext(&fiber, yield, 0);
	swapcontext(&home, &fiber);
	swapcontext(&home, &fiber);
}

KEPT void files(void)
{
	close(open("/dev/null", O_RDONLY));
	sink = open("/absent", O_RDONLY);
}

KEPT void waits(void)
{
	pid_t rival = fork();

	spin();
	if (!rival)
		_exit(0);
	wait(NULL);
	nap(2 * MS);
}

KEPT void regions(void)
{
	FTR_REGION("a region");

	ftr_mark("a mark");
	work(NULL);
}

KEPT void dormant(void)
{
	/* More stretches than get a record each. */
	for (int i = 0; i < 70; i++) {
		ftr_off();
		leaf(i);
		ftr_on();
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): for a stack too deep to be stored whole */
KEPT void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		for (int i = 0; i < 70000; i++)
			leaf(i);
}

KEPT void deep(void)
{
	descend(300);
}

KEPT void many(void)
{
	for (int i = 0; i < 300000; i++)
		work(NULL);
}

__attribute__((always_inline)) static inline int half(int n)
{
	return n / 2;
}

KEPT void inlined(void)
{
	for (int i = 0; i < 1500; i++)
		leaf(half(half(i)));
}

KEPT void slow(void)
{
	many();
	nap(20 * MS);
}

KEPT void killed(void)
{
	work(NULL);
	raise(SIGKILL);
}

KEPT void finished(void)
{
	char pid[16];

	work(NULL);
	snprintf(pid, sizeof(pid), "%d", getpid());
	if (!fork())
		execlp("ftr", "ftr", "control", pid, "finish", NULL);
	wait(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "family", family },   { "detours", detours }, { "files", files },
		       { "waits", waits },     { "spin", spin },       { "regions", regions },
		       { "dormant", dormant }, { "deep", deep },       { "many", many },
		       { "slow", slow },       { "killed", killed },   { "finished", finished },
		       { "inlined", inlined } };

	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		if (argc > 1 && !strcmp(argv[1], scenes[i].name))
			scenes[i].play();
	work(NULL);
	return 0;
}
