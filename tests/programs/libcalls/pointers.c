/* Keeps the addresses of library functions as values. Each line of output ends in 1. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "callee.h"

static volatile int rounds = 10;
static int_function *volatile kept;
static void (*volatile release)(void *);

/* One register holds the address, both to call it and to store it. */
APART static int call_and_keep(void)
{
	int sum = 0;

	for (int i = 0, count = rounds; i < count; i++) {
		sum = taken(sum);
		kept = taken;
	}
	return sum;
}

APART static int_function *call_and_return(void)
{
	for (int i = 0, count = rounds; i < count; i++)
		looped(i);
	return looped;
}

APART static int call_and_compare(int_function *other)
{
	int same = 0;

	for (int i = 0, count = rounds; i < count; i++)
		same += tail(i) && other == tail;
	return same;
}

APART static int call_and_pass(void)
{
	int same = 0;

	for (int i = 0, count = rounds; i < count; i++) {
		Dl_info info;

		other_tail(i);
		same += dladdr(other_tail, &info) &&
			info.dli_saddr == dlsym(RTLD_DEFAULT, "other_tail");
	}
	return same;
}

int main(void)
{
	printf("stored %d\n", call_and_keep() == 50 && kept == address_of_taken());
	printf("returned %d\n", call_and_return() == dlsym(RTLD_DEFAULT, "looped"));
	printf("compared %d\n", call_and_compare(dlsym(RTLD_DEFAULT, "tail")) == 10);
	printf("passed %d\n", call_and_pass() == 10);
	release = free;
	free(malloc(1));
	printf("free %d\n", release == dlsym(RTLD_DEFAULT, "free"));
	kept = pointed;
	printf("called %d\n", kept(kept(0)) == 12 && apply(pointed, 0) == 7);
	return 0;
}
