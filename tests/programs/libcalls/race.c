/* Threads make the first call of each function at the same moment. */
#include <pthread.h>
#include <stdio.h>

#include "callee.h"

#define THREADS 8

static pthread_barrier_t barrier;

static void *race(void *result)
{
	int sum = 0;

#define TOGETHER(function)              \
	pthread_barrier_wait(&barrier); \
	for (int i = 0; i < 100; i++)   \
	sum = function(sum)
	TOGETHER(once);
	TOGETHER(looped);
	TOGETHER(tail);
	TOGETHER(picked);
	TOGETHER(versioned);
	*(int *)result = sum;
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];
	int sums[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, race, &sums[i]);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		printf("%d\n", sums[i]);
	}
	return 0;
}
