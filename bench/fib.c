/* fib N [THREADS]: nothing but calls, 2 * fib(N + 1) - 1 of them on each thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_THREADS 64

static __attribute__((noinline)) long fib(long n)
{
	long value = n < 2 ? n : fib(n - 1) + fib(n - 2);

	/* Keeps the compiler from turning one of the calls into a loop. */
	__asm__ volatile("" : "+r"(value));
	return value;
}

static void *work(void *number)
{
	*(long *)number = fib(*(long *)number);
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 1, numbers[MAX_THREADS];
	pthread_t threads[MAX_THREADS];

	if (argc < 2 || count < 1 || count > MAX_THREADS)
		return 2;
	for (long i = 0; i < count; i++) {
		numbers[i] = strtol(argv[1], NULL, 10);
		if (i && pthread_create(&threads[i], NULL, work, &numbers[i]))
			return 1;
	}
	work(&numbers[0]);
	for (long i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%ld\n", numbers[0]);
	return 0;
}
