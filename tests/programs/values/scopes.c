/* Each way in and out of a call that -F chooses, with many strings passed outside those calls. */
#include <ftr.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#ifdef __clang__
#define KEPT static __attribute__((noinline))
#else
#define KEPT static __attribute__((noipa))
#endif
#define OUTSIDE_CALLS 2000

static volatile int sink;
static jmp_buf escape;
static ucontext_t fiber, scheduler;

KEPT int t_leaf(const char *text)
{
	return text[0];
}

KEPT int t_plain(const char *text)
{
	return t_leaf(text) + 1;
}

/* With no result of its own, it gives up its stub to the call that it jumps to. */
KEPT void t_jumps(const char *text)
{
	t_leaf(text);
}

KEPT int t_wrapper(const char *text)
{
	return t_plain(text + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
KEPT void t_deep(int depth)
{
	if (depth)
		t_deep(depth - 1);
	sink = t_leaf("deep");
}

KEPT void t_escapes(void)
{
	t_leaf("escaping");
	longjmp(escape, 1);
}

KEPT int t_compare(const void *left, const void *right)
{
	return t_leaf(left) - t_leaf(right) + t_leaf("compared") * sink * 0;
}

KEPT void t_moves(void)
{
	swapcontext(&fiber, &scheduler);
	t_leaf("in another thread");
	swapcontext(&fiber, &scheduler);
}

static void *resume(void *unused)
{
	swapcontext(&scheduler, &fiber);
	return NULL;
}

static void move_fiber(void)
{
	static char stack[1 << 18];
	pthread_t thread;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&fiber, t_moves, 0);
	resume(NULL);
	pthread_create(&thread, NULL, resume, NULL);
	pthread_join(thread, NULL);
}

static void run(const char *way)
{
	char letters[] = "ba";

	if (!strcmp(way, "plain")) {
		t_plain("plain");
	} else if (!strcmp(way, "jumps")) {
		t_jumps("jumps");
	} else if (!strcmp(way, "wrapped")) {
		t_wrapper("wrapped");
	} else if (!strcmp(way, "deep")) {
		t_deep(100);
	} else if (!strcmp(way, "sorts")) {
		qsort(letters, 2, 1, t_compare);
	} else if (!strcmp(way, "moves")) {
		move_fiber();
	} else if (!strcmp(way, "region")) {
		const ftr_region region = ftr_region_begin("t_region");

		t_leaf("in a region");
		ftr_region_end(region);
	} else if (!setjmp(escape)) {
		t_escapes();
	}
}

int main(int count, char **words)
{
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < OUTSIDE_CALLS; i++)
			t_leaf("outside");
		run(words[1]);
	}
	return 0;
}
