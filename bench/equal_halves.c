/*
 * equal_halves [PERCENT]: two functions that do the same work, one in a loop and one through a
 * million calls of about 50 ns. It prints the nanoseconds of each. PERCENT scales the loop.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CALLS 1000000
#define STEPS 32
#define SEPARATE __attribute__((noinline))
#define UNTRACED __attribute__((always_inline, no_instrument_function))

static volatile uint64_t state = 1;

UNTRACED static inline uint64_t work(uint64_t value)
{
	for (int i = 0; i < STEPS; i++)
		value = (value ^ value >> 7) * 0x9e3779b97f4a7c15;
	return value;
}

SEPARATE static void in_a_loop(long percent)
{
	for (long i = 0; i < CALLS / 100 * percent; i++)
		state = work(state);
}

SEPARATE static void step(void)
{
	state = work(state);
}

SEPARATE static void through_calls(void)
{
	for (int i = 0; i < CALLS; i++)
		step();
}

UNTRACED static inline long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv)
{
	long long start = now();

	in_a_loop(argc > 1 ? strtol(argv[1], NULL, 10) : 100);

	long long middle = now();

	through_calls();
	printf("%lld %lld\n", middle - start, now() - middle);
	return 0;
}
