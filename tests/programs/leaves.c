/* leaves [COUNT [STATUS]]: calls leaf that many times, and exits with that status. */
#include <stdlib.h>

static void leaf(void)
{
}

int main(int argc, char **argv)
{
	for (long count = argc > 1 ? strtol(argv[1], NULL, 10) : 3; count; count--)
		leaf();
	return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
