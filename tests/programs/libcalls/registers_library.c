#include <stdarg.h>

#include "registers.h"

__asm__(".pushsection .text\n"
	".globl vector_count\n"
	".type vector_count, @function\n"
	"vector_count: movzbl %al, %eax; ret\n"
	".size vector_count, . - vector_count\n"
	".popsection");

double sum_doubles(int count, ...)
{
	va_list list;
	double sum = 0;

	va_start(list, count);
	for (int i = 0; i < count; i++)
		sum += va_arg(list, double);
	va_end(list);
	return sum;
}

long weigh_longs(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

AVX static quad weigh(quad a, quad b, quad c, quad d, quad e, quad f, quad g, quad h)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

/* With lazy binding this runs inside the first call, while the arguments are in their registers. */
__attribute__((used)) static void *pick(void)
{
	__builtin_cpu_init();
	if (__builtin_cpu_supports("avx"))
		__asm__ volatile("vzeroall");
	return weigh;
}

AVX quad weigh_quads(quad a, quad b, quad c, quad d, quad e, quad f, quad g, quad h)
	__attribute__((ifunc("pick")));

long double divide(long double a, long double b)
{
	return a / b;
}

_Complex long double turn(_Complex long double value)
{
	return __builtin_complex(-__imag__ value, __real__ value);
}

__int128 widen(long high, long low)
{
	return (__int128)high << 64 | low;
}

struct pair swap(struct pair pair)
{
	return (struct pair){ pair.b, pair.a };
}

struct large reverse(struct large large)
{
	const long *items = large.items;

	return (struct large){ { items[4], items[3], items[2], items[1], items[0] } };
}
