/* Starts three children with clone and these FLAGS. They and it make 20,000 calls each, at once. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#ifndef FLAGS
#define FLAGS CLONE_VM
#endif

#define CHILDREN 3

static void work(void)
{
}

static int loop(void *unused)
{
	for (int i = 0; i < 20000; i++)
		work();
	return 0;
}

int main(void)
{
	static char stacks[CHILDREN][1 << 16];
	static volatile pid_t alive[CHILDREN];
	const int ending = FLAGS & CLONE_THREAD ? CLONE_CHILD_CLEARTID : SIGCHLD;
	int status = 0;

	for (int i = 0; i < CHILDREN; i++) {
		alive[i] = !!(FLAGS & CLONE_THREAD);
		clone(loop, stacks[i] + sizeof(*stacks), FLAGS | ending, 0, 0, 0, &alive[i]);
	}
	loop(0);
	for (int i = 0; i < CHILDREN; i++)
		while (alive[i] || (wait(&status) > 0 && !status))
			sched_yield();
	return status;
}
