#include "callee.h"

#include <string.h>

#define ADDER(name, amount)              \
	APART int name(int value)        \
	{                                \
		return value + (amount); \
	}

int_function versioned_1, versioned_2;

ADDER(once, 1)
ADDER(looped, 2)
ADDER(tail, 3)
ADDER(other_tail, 4)
ADDER(taken, 5)
ADDER(pointed, 6)
ADDER(optional, 7)
ADDER(versioned_1, 100)
ADDER(versioned_2, 200)

__asm__(".symver versioned_1, versioned@CALLEE_1");
__asm__(".symver versioned_2, versioned@@CALLEE_2");

static int picked_variant(int value)
{
	return value + 8;
}

__attribute__((used, no_instrument_function)) static int_function *pick(void)
{
	return picked_variant;
}

int picked(int value) __attribute__((ifunc("pick")));

int_function *address_of_taken(void)
{
	return taken;
}

int apply(int_function *callback, int value)
{
	return callback(value) + 1;
}

int relay(const char *text)
{
	return once((int)strlen(text)) + 1;
}
