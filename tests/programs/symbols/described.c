/* One function with values to show, whose name is on another line than its brace. */
#include <stdio.h>

struct point {
	int x, y;
};

// clang-format off
static __attribute__((noinline)) int
area(struct point corner,
     int scale)
{
	return corner.x * corner.y * scale;
}
// clang-format on

int main(int argc, char **argv)
{
	return area((struct point){ argc + 1, argc + 2 }, argc + 6) != 42 || fflush(stdout);
}
