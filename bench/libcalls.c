/* libcalls N: N calls of a libc function that does next to nothing. Build with -fno-builtin. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	long sum = 0;

	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
		sum += labs(left);
	return sum < 0;
}
