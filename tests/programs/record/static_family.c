/* A thread and a forked child that leaves by _exit: what a static program has no wrappers for. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *in_thread(void *unused)
{
	return NULL;
}

static void in_child(void)
{
	_exit(0);
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	if (!fork())
		in_child();
	wait(NULL);
	return 0;
}
