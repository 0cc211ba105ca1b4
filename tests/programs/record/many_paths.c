/* many_paths LEVELS: 2 to that power of distinct paths. many_paths LEVELS deep: just one. */
#include <stdlib.h>

/* NOLINTBEGIN(misc-no-recursion): recursion is what makes the paths */
static void right(long levels);

static void left(long levels)
{
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	}
}

static void right(long levels)
{
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	}
}

static void hot(void)
{
}

static void descend(long levels)
{
	hot();
	if (levels > 1)
		descend(levels - 1);
}
/* NOLINTEND(misc-no-recursion) */

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	for (int i = 0; i < 10000; i++)
		hot();
	(argc > 2 ? descend : left)(strtol(argv[1], NULL, 10));
	return 0;
}
