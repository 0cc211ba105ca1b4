/* Inlined bodies of each kind, called as often as the argument says. */
#include <ftr.h>
#include <stdio.h>
#include <stdlib.h>

#define INLINED static inline __attribute__((always_inline))

static volatile int sink, rounds = 3;

__attribute__((noinline)) static void callee(void)
{
	sink++;
}

/* It has no hooks, so its time is that of the body that calls it. */
__attribute__((noinline, no_instrument_function)) static void unseen_work(void)
{
	for (int i = 0; i < 1000000; i++)
		sink++;
}

INLINED void tiny(void)
{
	sink++;
}

INLINED void branching(int number)
{
	if (number % 2)
		callee();
	tiny();
}

INLINED void looping(void)
{
	for (int i = 0; i < rounds; i++)
		tiny();
}

INLINED void slow(void)
{
	unseen_work();
}

INLINED void toggled(void)
{
	sink++;
}

__attribute__((noinline)) static void host(int number)
{
	branching(number);
	looping();
}

int main(int argc, char **argv)
{
	const int count = (int)strtol(argv[1], NULL, 10);

	for (int i = 0; i < count; i++)
		host(i);
	for (int i = 0; i < 3; i++)
		slow();
	for (int i = 0; argc > 2 && i < count; i++) {
		if (i % 1000 == 0)
			i % 2000 ? ftr_off() : ftr_on();
		toggled();
	}
	printf("%d\n", count);
	return 0;
}
