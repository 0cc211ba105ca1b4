/* Calls of f that go on after a switch of stacks, a gap or a fork. Each passes its number on. */
#include <ftr.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT static __attribute__((noinline))
#else
#define KEPT static __attribute__((noipa))
#endif
#define FIBERS 3
#define STACK_SIZE (1 << 18)

static const char *way;
static ucontext_t fibers[FIBERS], scheduler;
static int current;
static char stacks[FIBERS][STACK_SIZE];

KEPT void before(int number)
{
}

KEPT void after(int number)
{
}

KEPT int f(int number)
{
	pid_t child = -1;

	before(number);
	if (!strcmp(way, "gap")) {
		ftr_off();
		ftr_on();
	} else if (!strcmp(way, "fork")) {
		child = fork();
	} else {
		swapcontext(&fibers[current], &scheduler);
	}
	if (child <= 0)
		after(number);
	if (!child)
		_exit(0);
	return wait(NULL) ? number : 0;
}

static void start(void)
{
	f(current + 1);
}

/* Fibers that share a stack have it copied away while they do not run. */
static void run_fiber(int is_shared)
{
	static char shared[STACK_SIZE];

	if (!fibers[current].uc_link) {
		getcontext(&fibers[current]);
		fibers[current].uc_link = &scheduler;
		fibers[current].uc_stack = (stack_t){ .ss_sp = is_shared ? shared : stacks[current],
						      .ss_size = STACK_SIZE };
		makecontext(&fibers[current], start, 0);
	} else if (is_shared) {
		memcpy(shared, stacks[current], STACK_SIZE);
	}
	swapcontext(&scheduler, &fibers[current]);
	if (is_shared)
		memcpy(stacks[current], shared, STACK_SIZE);
}

static void *run_in_thread(void *unused)
{
	run_fiber(0);
	return NULL;
}

int main(int count, char **words)
{
	way = words[1];

	const int has_fibers = strcmp(way, "gap") != 0 && strcmp(way, "fork") != 0;
	pthread_t thread;

	for (int turn = 0; turn < FIBERS * (1 + has_fibers); turn++) {
		current = turn % FIBERS;
		if (!strcmp(way, "threads") && turn < FIBERS) {
			pthread_create(&thread, NULL, run_in_thread, NULL);
			pthread_join(thread, NULL);
		} else if (has_fibers) {
			run_fiber(!strcmp(way, "copies"));
		} else {
			start();
		}
	}
	return 0;
}
