/* Reaches a library in each of the ways that compilers and linkers treat differently. */
#include <stdio.h>
#include <string.h>

#include "callee.h"

int_function old_versioned;
__asm__(".symver old_versioned, versioned@CALLEE_1");

static volatile int rounds = 10;
static int_function *volatile kept;
static int_function *volatile from_data = taken;

APART static int loop(void)
{
	int sum = 0;

	for (int i = 0, count = rounds; i < count; i++)
		sum = looped(sum);
	return sum;
}

APART static int forward(int value)
{
	return tail(value);
}

/* At -Os, clang makes a conditional jump of such a call. */
APART static int forward_if(int value)
{
	return value & 1 ? other_tail(value) : 0;
}

APART static void keep_address(void)
{
	kept = taken;
}

APART static int compare_addresses(void)
{
	keep_address();
	return (kept == address_of_taken()) + (kept == from_data) + taken(0) + taken(1);
}

APART static int use_libc(void)
{
	static char from[64] = "twelve bytes", to[64];

	for (int i = 0; i < 3; i++)
		memcpy(to, from, (size_t)rounds + 3);
	return (int)strlen(to) + 1;
}

int main(void)
{
	printf("once %d\n", once(0));
	printf("loop %d\n", loop());
	printf("tails %d\n",
	       forward(rounds) + forward(rounds + 1) + forward_if(rounds) + forward_if(rounds + 1));
	printf("addresses %d\n", compare_addresses());
	printf("ifunc %d\n", picked(picked(0)));
	printf("versions %d %d\n", old_versioned(0), versioned(versioned(0)));
	printf("libc %d\n", use_libc());
	return 0;
}
