/* crowd THREADS CALLS: all are alive at once, on the smallest stacks, and call leaf twice over. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_barrier_t barrier;
static long calls;

static void leaf(void)
{
}

static void *run(void *unused)
{
	for (long i = 0; i < calls; i++)
		leaf();
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < calls; i++)
		leaf();
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned count = (unsigned)strtoul(argv[1], NULL, 10);
	pthread_t threads[count];
	pthread_attr_t attributes;

	calls = strtol(argv[2], NULL, 10);
	pthread_barrier_init(&barrier, NULL, count);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
	for (unsigned i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attributes, run, NULL))
			return 77;
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
