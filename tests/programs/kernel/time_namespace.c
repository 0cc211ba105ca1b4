/* Spins and sleeps. With an offset in seconds, it does so in a child in a new time namespace. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif

static void spin(void)
{
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

static void nap(void)
{
	usleep(100000);
}

int main(int argc, char **argv)
{
	int status;

	if (argc > 1) {
		if (unshare(CLONE_NEWTIME) || dprintf(open("/proc/self/timens_offsets", O_WRONLY),
						      "monotonic %s 5\n", argv[1]) < 0)
			return 1;
		if (fork())
			return wait(&status) < 0 || status;
	}
	spin();
	nap();
	return 0;
}
