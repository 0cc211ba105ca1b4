/* Spends its time at the ends of known stacks. Its argument is how many KiB the deepest takes. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEPT static __attribute__((noinline, used))
/* This keeps a call from becoming a jump. */
#define STAY() __asm__ volatile("")

KEPT void spin(void)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): glibc's clock takes no lock */
	const clock_t end = clock() + CLOCKS_PER_SEC / 50;

	while (clock() < end)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

KEPT int order(const void *a, const void *b)
{
	spin();
	return 0;
}

KEPT void sorter(void)
{
	qsort((char[2]){ 0 }, 2, 1, order);
	STAY();
}

KEPT void handler(int number)
{
	spin();
	STAY();
}

KEPT void *in_thread(void *unused)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	return NULL;
}

KEPT void sleeper(size_t size)
{
	volatile char grows[size];

	grows[0] = (char)usleep(100000);
	STAY();
}

KEPT void deep(size_t size)
{
	volatile char room[size];

	room[0] = 0;
	spin();
	STAY();
}

int main(int argc, char **argv)
{
	pthread_t thread;

	sorter();
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	sleeper(16 * (size_t)argc);
	deep(strtoul(argv[1], NULL, 10) << 10);
	return 0;
}
