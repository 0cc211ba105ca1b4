/* One thread works in three phases. Between them it waits, while another calls stop() and go(). */
#include <pthread.h>

#include "../../cases/case.h"

#define CALLS 100000

static pthread_barrier_t barrier;

#define DEFINE(name)              \
	FN static void name(void) \
	{                         \
		KEEP();           \
	}

DEFINE(first)
DEFINE(second)
DEFINE(third)
DEFINE(stop)
DEFINE(go)

static void *work(void *argument)
{
	void (*const phases[])(void) = { first, second, third };

	for (int phase = 0; phase < 3; phase++) {
		for (int i = 0; i < CALLS; i++)
			phases[phase]();
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
	}
	return argument;
}

int main(void)
{
	void (*const signs[])(void) = { stop, go, NULL };
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, work, NULL);
	for (int phase = 0; phase < 3; phase++) {
		pthread_barrier_wait(&barrier);
		if (signs[phase])
			signs[phase]();
		pthread_barrier_wait(&barrier);
	}
	return pthread_join(thread, NULL);
}
