/* The parent waits while its child works, so that all calls have one order. */
#include <sys/wait.h>
#include <unistd.h>

#include "../../cases/case.h"

FN static void step(void)
{
	KEEP();
}

FN static void mark(void)
{
	KEEP();
}

FN static pid_t split(void)
{
	pid_t pid = fork();

	if (pid)
		waitpid(pid, NULL, 0);
	return pid;
}

FN static void in_child(void)
{
	step();
	mark();
	step();
}

FN static void in_parent(void)
{
	step();
}

int main(void)
{
	step();
	if (split())
		in_parent();
	else
		in_child();
	return 0;
}
