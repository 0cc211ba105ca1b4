/* steps N: exactly N calls, main among them. */
#include <stdlib.h>

static __attribute__((noinline)) void step(void)
{
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 1; left--)
		step();
	return 0;
}
