/* Many short calls and a few long ones, in the way that the argument names. */
#include <ftr.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* This is more than the buffers hold, so the recorder has seen some before the last is made. */
#define CALLS 1000000
#define THREADS 3
#define WORK 100

static __thread volatile unsigned sum;
static const char *volatile empty = "";

__attribute__((noinline)) static void rest(void)
{
	usleep(1000);
	sum++;
}

__attribute__((noinline)) static void tiny(int number)
{
	for (int i = 0; i < WORK; i++)
		sum += sum >> 1;
	if (number == CALLS - 1)
		rest();
	sum++;
}

__attribute__((noinline)) static void *phase(void *unused)
{
	for (int i = 0; i < CALLS; i++)
		tiny(i);
	return unused;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static void descend(int depth)
{
	for (int i = 0; i < WORK; i++)
		sum += sum >> 1;
	for (int i = 0; depth && i < 2; i++)
		descend(depth - 1);
	sum++;
}

static void in_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, phase, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* The second child runs no fork handler. */
static void in_children(void)
{
	phase(NULL);

	const int is_child = !fork() || !_Fork();

	phase(NULL);
	if (is_child)
		_exit(0);
	while (wait(NULL) > 0)
		continue;
}

static void with_toggles(void)
{
	for (int i = 0; i < 3; i++) {
		ftr_on();
		phase(NULL);
		ftr_off();
		phase(NULL);
	}
}

/* A budget turns a function off only once the program has run for a while. Prints the calls. */
static void at_length(void)
{
	long calls = 0;

	while (clock() < CLOCKS_PER_SEC / 4)
		for (int i = 0; i < CALLS / 10; i++, calls++)
			tiny((int)strlen(empty));
	printf("%ld\n", calls);
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";

	if (!strcmp(way, "threads"))
		in_threads();
	else if (!strcmp(way, "children"))
		in_children();
	else if (!strcmp(way, "toggles"))
		with_toggles();
	else if (!strcmp(way, "long"))
		at_length();
	else if (!strcmp(way, "recursion"))
		descend(20);
	else
		phase(NULL);
	if (!strcmp(way, "killed"))
		raise(SIGKILL);
	rest();
	return 0;
}
