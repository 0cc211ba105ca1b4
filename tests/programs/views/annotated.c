/* Calls of each kind. A line's comment is its name in the tests. */
#include <stdlib.h>
#include <unistd.h>

#include "annotated.h"

#define APART __attribute__((noinline))

volatile int sink, three = 3, seven = 7;

/* Not static, so that the compiler makes no clones of them. */
int other(int n), jumper(int n), tree(int depth);
int compare(const void *a, const void *b);
void rare(void), work(void);

APART int leaf(int n)
{
	return sink += n;
}

APART int other(int n)
{
	return sink ^= n;
}

APART int jumper(int n)
{
	if (n % 4)
		return leaf(n); /* jump-leaf */
	return other(n + 1); /* jump-other */
}

/* NOLINTNEXTLINE(misc-no-recursion): the tests need some */
APART int tree(int depth)
{
	if (!depth)
		return sink;
	sink = tree(depth - 1); /* tree-left */
	sink = tree(depth - 1); /* tree-right */
	return sink;
}

APART __attribute__((cold)) void rare(void)
{
	sink = 0;
}

APART int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

APART void work(void)
{
	int (*volatile chosen[])(int) = { leaf, other };
	int pair[] = { 2, 1 };

	for (int i = 0; i < three; i++) {
		sink = leaf(i); /* outer */
		for (int j = 0; j < seven; j++)
			sink = chosen[j & 1](j); /* indirect */
		sink = twice(i); /* inlining */
	}
	for (int i = 0; i < seven; i++)
		sink = jumper(i); /* jumps */
	if (three == 3)
		rare(); /* cold */
	if (three == 4)
		sink = other(0); /* never */
	sink = getppid(); /* library */
	qsort(pair, 2, sizeof(*pair), compare); /* callback */
	sink = tree(three); /* tree */
}

int main(void)
{
	work(); /* work */
	sink = twice(0); /* again */
	return 0;
}
