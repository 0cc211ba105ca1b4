/* Two threads make as many calls as the argument asks for. */
#include <pthread.h>
#include <stdlib.h>

#include "../cases/case.h"

static long rounds;

FN static void leaf(void)
{
	KEEP();
}

FN static void branch(void)
{
	leaf();
	leaf();
	KEEP();
}

FN static void *run(void *argument)
{
	for (long i = 0; i < rounds; i++)
		branch();
	return argument;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	pthread_create(&thread, NULL, run, NULL);
	run(NULL);
	return pthread_join(thread, NULL);
}
