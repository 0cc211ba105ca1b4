/* Inlined into annotated.c from another file. */
int leaf(int n);

static inline __attribute__((always_inline)) int twice(int n)
{
	int first = leaf(n); /* twice-first */

	return first ^ leaf(first); /* twice-second */
}
