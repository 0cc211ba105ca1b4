/* Prints 1 for each way of asking for the return address that finds it in the executable. */
#include <stdint.h>
#include <stdio.h>

#define FN static __attribute__((noinline))
#define CALLER ((uintptr_t)__builtin_return_address(0))

extern char etext[];

static volatile uintptr_t end;

FN uintptr_t plainly(void)
{
	return CALLER;
}

FN int by_comparing(uintptr_t limit)
{
	return CALLER < limit;
}

FN uintptr_t by_adding(uintptr_t offset)
{
	return offset + CALLER;
}

FN uint32_t by_halves(void)
{
	return (uint32_t)end - (uint32_t)CALLER;
}

/* gcc reads a copy here. */
FN uintptr_t when_realigned(int size)
{
	_Alignas(64) char aligned[64];
	char variable[size];

	__asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
	return CALLER;
}

int main(int argc, char **argv)
{
	end = (uintptr_t)etext;
	printf("%d %d %d %d %d\n", plainly() < end, by_comparing(end), by_adding(argc) < end,
	       by_halves() < 4096, when_realigned(argc) < end);
	return 0;
}
