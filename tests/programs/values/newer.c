/* Types that compilers, or their versions, pass in different ways. */
#include "traced.h"

struct pair {
	int a, b;
};

struct counted {
	_Atomic int count;
	float weight;
};

struct floats {
	float a, b;
};

TRACED long t_split(long a, long b, long c, long d, long e, __int128 wide, long last)
{
	USE(a + b + c + d + e + wide);
	return last;
}

TRACED long t_unaligned(long a, long b, long c, long d, long e, long f, long g, __int128 wide,
			long last)
{
	USE(a + b + c + d + e + f + g + wide);
	return last;
}

TRACED struct counted t_atomic(_Atomic struct pair pair, _Atomic struct floats floats,
			       struct counted counted, _Atomic int number, int last, float real)
{
	__asm__ volatile("" : : "r"(&pair), "r"(&floats), "r"(&number) : "memory");
	USE(last + real);
	return counted;
}

#ifdef __BITINT_MAXWIDTH__
TRACED long t_precise(long a, long b, long c, long d, long e, long f, long g, _BitInt(100) wide,
		      long last)
{
	USE((__int128)(a + b + c + d + e + f + g + wide));
	return last;
}

TRACED _BitInt(40) t_narrow(long bits, _BitInt(7) small)
{
	USE((int)small);
	return (_BitInt(40))bits;
}
#endif

int main(void)
{
	/* shows: t_split(1, 2, 3, 4, 5, -18446744073709551616, 7) = 7 */
	USE(t_split(1, 2, 3, 4, 5, -((__int128)1 << 64), 7));
	/* shows: t_unaligned(1, 2, 3, 4, 5, 6, 7, 8, 9) = 9 */
	USE(t_unaligned(1, 2, 3, 4, 5, 6, 7, 8, 9));
	/* shows: t_atomic({a = 1, b = 2}, {a = 0.5, b = 1.5}, {count = 3, weight = 2.5}, 4, 5, 3.5)
	 * = {count = 3, weight = 2.5} */
	USE(t_atomic((struct pair){ 1, 2 }, (struct floats){ 0.5, 1.5 }, (struct counted){ 3, 2.5 },
		     4, 5, 3.5)
		    .weight);
#ifdef __BITINT_MAXWIDTH__
	/* shows: t_precise(1, 2, 3, 4, 5, 6, 7, 8, 9) = 9 */
	USE(t_precise(1, 2, 3, 4, 5, 6, 7, 8, 9));
	USE((long)t_narrow(HIDE(5L), 3)); /* shows: t_narrow(5, 3) = 5 */
	USE((long)t_narrow(HIDE(0xffffffffffL), -3)); /* shows: t_narrow(1099511627775, -3) = -1 */
#endif
}
