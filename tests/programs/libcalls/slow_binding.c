/* Stands before the library's picked, and takes so long to bind that other threads catch up. */
#include <time.h>

#include "callee.h"

static int variant(int value)
{
	return value + 8;
}

__attribute__((used)) static int_function *pick(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL);
	return variant;
}

int picked(int value) __attribute__((ifunc("pick")));
