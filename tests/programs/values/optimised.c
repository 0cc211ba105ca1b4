/* Functions whose conventions an optimiser is free to change. Any value may show as "?". */
#include "traced.h"

#define PRIVATE static __attribute__((noinline))

struct point {
	long x, y;
};

PRIVATE int t_kept(int a, const char *b, double c)
{
	USE(b);
	USE(c);
	return a + 1;
}

PRIVATE int t_unused(int unused, int used)
{
	USE(used);
	return used * 2;
}

PRIVATE int t_constant(int constant, int varying)
{
	USE(varying);
	return constant * varying;
}

PRIVATE long t_promoted(const struct point *point, int after)
{
	long sum = point->x + point->y + after;

	USE(sum);
	return sum;
}

PRIVATE long t_half(struct point point, int after)
{
	USE(after);
	return point.y;
}

PRIVATE int t_ignored(int value)
{
	USE(value);
	return value * 3;
}

PRIVATE int t_fixed(int value)
{
	USE(value);
	return 42;
}

PRIVATE struct point t_two(long value)
{
	USE(value);
	return (struct point){ value + 1, value + 2 };
}

PRIVATE int t_addressed(int varying, int constant)
{
	__asm__ volatile("" : : "r"(&constant), "r"(&varying) : "memory");
	return varying + constant;
}

PRIVATE int t_assigned(int overwritten, int other)
{
	overwritten = other;
	USE(overwritten);
	return other + 2;
}

__attribute__((noinline)) int t_global(int unused, int used)
{
	USE(used);
	return used + 1;
}

__attribute__((noinline, ms_abi)) int t_foreign(int a, int b)
{
	USE(a);
	return a - b;
}

/* gcc compiles only one of these two, and describes the other without an address. */
__attribute__((noinline)) int t_twin(int value)
{
	return sink + sink + value;
}

__attribute__((noinline)) int t_other_twin(int value)
{
	return sink + sink + value;
}

int main(void)
{
	struct point point = { HIDE(1), HIDE(2) };

	USE(t_kept(HIDE(1), HIDE(&"b"[0]), HIDE(2.5))); /* shows: t_kept(1, "b", 2.5) = 2 */
	USE(t_unused(HIDE(11), HIDE(12))); /* shows: t_unused(11, 12) = 24 */
	USE(t_constant(7, HIDE(3))); /* shows: t_constant(7, 3) = 21 */
	USE(t_promoted(&point, HIDE(4))); /* shows: t_promoted(ADDRESS, 4) = 7 */
	USE(t_half(point, HIDE(5))); /* shows: t_half({x = 1, y = 2}, 5) = 2 */
	t_ignored(HIDE(6)); /* shows: t_ignored(6) = 18 */
	USE(t_fixed(HIDE(8))); /* shows: t_fixed(8) = 42 */
	USE(t_two(HIDE(20)).y); /* shows: t_two(20) = {x = 21, y = 22} */
	USE(t_addressed(HIDE(30), 31)); /* shows: t_addressed(30, 31) = 61 */
	USE(t_assigned(HIDE(40), HIDE(41))); /* shows: t_assigned(40, 41) = 43 */
	USE(t_global(HIDE(50), HIDE(51))); /* shows: t_global(50, 51) = 52 */
	USE(t_twin(HIDE(70))); /* shows: t_twin(70) = 70 */
	USE(t_other_twin(HIDE(71))); /* shows: t_other_twin(71) = 71 */
	USE(t_foreign(HIDE(62), HIDE(60))); /* shows: t_foreign(62, 60) = 2 */
	return 0;
}
