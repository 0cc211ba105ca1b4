/* Scenes for the flight recorder. It says on stdout how many calls of tick it made. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MANY 300000

static long ticks;
static pthread_barrier_t parked;

static void tick(void)
{
	ticks++;
}

static void churn(long count)
{
	while (count--)
		tick();
}

static void step(void)
{
}

static void request(long count, unsigned pause)
{
	step();
	churn(count);
	if (pause)
		usleep(pause);
	step();
}

/* NOLINTNEXTLINE(misc-no-recursion): the deep stack is the point */
static void descend(int depth)
{
	if (depth) {
		descend(depth - 1);
		return;
	}
	churn(MANY);
	request(1, 0);
	churn(MANY);
}

static void *idle(void *unused)
{
	pthread_barrier_wait(&parked);
	pause();
	return unused;
}

static void *brief(void *unused)
{
	tick();
	return unused;
}

static void crash(void)
{
	raise(SIGSEGV);
}

static void in_child(void (*work)(void))
{
	if (!fork()) {
		work();
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *scene = argv[1];
	const int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;

	if (!strcmp(scene, "idle")) {
		pthread_barrier_init(&parked, NULL, 2);
		pthread_create(&thread, NULL, idle, NULL);
		pthread_barrier_wait(&parked);
	}
	for (int i = 0; !strcmp(scene, "brief") && i < count; i++) {
		pthread_create(&thread, NULL, brief, NULL);
		pthread_join(thread, NULL);
		in_child(step);
	}
	for (int i = 0; !strcmp(scene, "storm") && i < count; i++)
		request(1, 0);
	churn(MANY);
	if (!strcmp(scene, "slow") || !strcmp(scene, "idle"))
		request(count, 30000);
	if (!strcmp(scene, "deep"))
		descend(count);
	if (!strcmp(scene, "child"))
		in_child(crash);
	if (!strcmp(scene, "crash"))
		crash();
	churn(MANY);
	printf("%ld\n", ticks);
	fflush(stdout);
	if (!strcmp(scene, "stay"))
		pause();
	return 0;
}
