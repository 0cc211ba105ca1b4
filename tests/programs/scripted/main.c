/*
 * scripted SCALE SCRIPT...: each character of SCALE doubles the sleeps. Each script after the first
 * gets a thread, in turn. Prints the time awake.
 */
#include <pthread.h>
#include <stdio.h>

#include "script.h"

step *const steps[26] = { ['a' - 'a'] = alpha,	['b' - 'a'] = beta,    ['g' - 'a'] = gamma_ray,
			  ['d' - 'a'] = delta,	['e' - 'a'] = epsilon, ['z' - 'a'] = zeta,
			  ['w' - 'a'] = warm_up };
int (*volatile read_clock)(clockid_t, struct timespec *) = clock_gettime;
unsigned sleep_us = 4000;
long awake, woke_at;

static __typeof__(pthread_create) *volatile create = pthread_create;
static __typeof__(pthread_join) *volatile join = pthread_join;
static __typeof__(printf) *volatile print = printf;

STEP(alpha, 8)
STEP(beta, 300)

static void *worker(void *argument)
{
	const char *script = argument;

	RUN(script)
	return NULL;
}

int main(int argc, char **argv)
{
	const char *script = argv[2];

	for (const char *doubling = argv[1]; *doubling; doubling++)
		sleep_us *= 2;
	RUN(script)
	for (int i = 3; i < argc; i++) {
		pthread_t thread;

		if (create(&thread, NULL, worker, argv[i]) || join(thread, NULL))
			return 1;
	}
	print("%ld\n", awake + NOW() - woke_at);
	return 0;
}
