/* Every way in which the ABI passes and returns a C value. */
#include <complex.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "traced.h"

enum colour {
	RED,
	GREEN,
	BLUE,
	NO_COLOUR = -1
};
enum count {
	ZERO,
	ONE,
	TWO,
	THREE,
	FOUR
};
enum style {
	BOLD = 1,
	ITALIC = 2,
	WIDE = 8
};

struct point {
	int x, y;
};

struct mixed {
	double weight;
	const char *name;
};

struct floats {
	float a, b, c;
};

struct nested {
	struct point at;
	short sizes[3];
	bool on;
};

struct bits {
	unsigned low : 3;
	int negative : 7;
	enum count count : 4;
	unsigned long wide : 40;
};

struct label {
	char text[12];
};

struct large {
	long id;
	char tag[4];
	const char *name;
	int many[10];
};

struct __attribute__((packed)) packed {
	char first;
	int second;
};

struct __attribute__((aligned(32))) aligned {
	long only;
};

struct extended {
	long double only;
};

struct pair {
	long a, b;
};

union either {
	int number;
	float real;
};

typedef float quad __attribute__((vector_size(16)));
typedef int callback(int);

#define ECHO(name, type)             \
	TRACED type name(type value) \
	{                            \
		USE(value);          \
		return value;        \
	}

ECHO(t_int, int)
ECHO(t_short, short)
ECHO(t_byte, int8_t)
ECHO(t_unsigned, unsigned long)
ECHO(t_long, long)
ECHO(t_wide, __int128)
ECHO(t_char, char)
ECHO(t_bool, bool)
ECHO(t_colour, enum colour)
ECHO(t_count, enum count)
ECHO(t_style, enum style)
ECHO(t_float, float)
ECHO(t_double, double)
ECHO(t_long_double, long double)
ECHO(t_complex_float, float complex)
ECHO(t_complex, double complex)
ECHO(t_text, const char *)
ECHO(t_pointer, void *)
ECHO(t_callback, callback *)
ECHO(t_point, struct point)
ECHO(t_mixed, struct mixed)
ECHO(t_floats, struct floats)
ECHO(t_nested, struct nested)
ECHO(t_bits, struct bits)
ECHO(t_label, struct label)
ECHO(t_large, struct large)
ECHO(t_packed, struct packed)
ECHO(t_extended, struct extended)
ECHO(t_either, union either)
ECHO(t_quad, quad)

TRACED void t_nothing(void)
{
	USE(0);
}

TRACED void t_integers(int a, long b, char c, short d, int e, int f, int g, short h, const char *i)
{
	USE(a + b + c + d + e + f);
	USE(g + h + i);
}

TRACED void t_doubles(double a, double b, double c, double d, int n, double e, double f, double g,
		      double h, float i, double j)
{
	USE(a + b + c + d + e + f + g + h + i + j + n);
}

/* The pair does not fit in the one register that is left, so the last argument gets that. */
TRACED void t_overtaken(int a, int b, int c, int d, int e, struct pair pair, int f)
{
	USE(a + b + c + d + e + f + pair.a + pair.b);
}

TRACED void t_padded(struct packed a, long double b, struct packed c, struct aligned d, int e)
{
	USE(a.second + b + c.second + d.only + e);
}

TRACED struct large t_hidden(int id, const char *name)
{
	USE(id);
	return (struct large){ id, "abc", name, { 0 } };
}

TRACED int t_variadic(const char *format, double scale, ...)
{
	USE(format);
	return (int)scale;
}

static void scalars(void)
{
	USE(t_int(INT_MIN)); /* shows: t_int(-2147483648) = -2147483648 */
	USE(t_short(-2)); /* shows: t_short(-2) = -2 */
	USE(t_byte(-3)); /* shows: t_byte(-3) = -3 */
	/* shows: t_unsigned(18446744073709551615) = 18446744073709551615 */
	USE(t_unsigned(ULONG_MAX));
	USE(t_long(LONG_MIN)); /* shows: t_long(-9223372036854775808) = -9223372036854775808 */
	/* shows: t_wide(-18446744073709551616) = -18446744073709551616 */
	USE(t_wide(-((__int128)1 << 64)));
	USE(t_char('a')); /* shows: t_char('a') = 'a' */
	USE(t_char('\'')); /* shows: t_char('\'') = '\'' */
	USE(t_char(-1)); /* shows: t_char('\xff') = '\xff' */
	USE(t_bool(true)); /* shows: t_bool(true) = true */
	USE(t_bool(false)); /* shows: t_bool(false) = false */
	USE(t_colour(NO_COLOUR)); /* shows: t_colour(NO_COLOUR) = NO_COLOUR */
	USE(t_colour(3)); /* shows: t_colour(3) = 3 */
	USE(t_count(5)); /* shows: t_count(5) = 5 */
	USE(t_style(BOLD | WIDE)); /* shows: t_style(BOLD|WIDE) = BOLD|WIDE */
	USE(t_style(ITALIC | 64)); /* shows: t_style(ITALIC|0x40) = ITALIC|0x40 */
	USE(t_style(0)); /* shows: t_style(0) = 0 */
	USE(t_float(0.1F)); /* shows: t_float(0.1) = 0.1 */
	USE(t_double(0.1 + 0.2)); /* shows: t_double(0.30000000000000004) = 0.30000000000000004 */
	USE(t_double(5e-324)); /* shows: t_double(5e-324) = 5e-324 */
	USE(t_double(-INFINITY)); /* shows: t_double(-inf) = -inf */
	USE(t_long_double(1.1e1000L)); /* shows: t_long_double(1.1e+1000) = 1.1e+1000 */
	USE(t_complex_float(1.5F - 2 * I)); /* shows: t_complex_float(1.5-2i) = 1.5-2i */
	USE(t_complex(1 + 0.25 * I)); /* shows: t_complex(1+0.25i) = 1+0.25i */
	USE(t_text("a\"\n\033é\377")); /* shows: t_text("a\"\n\x1bé\xff") = "a\"\n\x1bé\xff" */
	USE(t_text("")); /* shows: t_text("") = "" */
	USE(t_text(NULL)); /* shows: t_text(NULL) = NULL */
	USE(t_text((char *)16)); /* shows: t_text(0x10) = 0x10 */
	USE(t_pointer((void *)0xabc)); /* shows: t_pointer(0xabc) = 0xabc */
	USE(t_callback(t_int)); /* shows: t_callback(&t_int) = &t_int */
	USE(t_callback(NULL)); /* shows: t_callback(NULL) = NULL */
	USE(t_callback((callback *)8)); /* shows: t_callback(0x8) = 0x8 */
}

/* "same" stands for the argument. */
static void aggregates(void)
{
	USE(t_point((struct point){ 1, -2 })); /* shows: t_point({x = 1, y = -2}) = same */
	/* shows: t_mixed({weight = 2.5, name = "n"}) = same */
	USE(t_mixed((struct mixed){ 2.5, "n" }));
	/* shows: t_floats({a = 1, b = 2, c = 3}) = same */
	USE(t_floats((struct floats){ 1, 2, 3 }));
	/* shows: t_nested({at = {x = 1, y = 2}, sizes = {3, 4, 5}, on = true}) = same */
	USE(t_nested((struct nested){ { 1, 2 }, { 3, 4, 5 }, true }));
	/* shows: t_bits({low = 5, negative = -9, count = FOUR, wide = 549755813889}) = same */
	USE(t_bits((struct bits){ 5, -9, FOUR, (1UL << 39) + 1 }));
	/* shows: t_label({text = "hello, you"}) = same */
	USE(t_label((struct label){ "hello, you" }));
	/* shows: t_large({id = 7, tag = "abcd", name = "x", many = {1, 2, 0, 0, 0, 0, 0, 0, ...}})
	 * = same */
	USE(t_large((struct large){ 7, "abcd", "x", { 1, 2 } }));
	/* shows: t_packed({first = 'p', second = 9}) = same */
	USE(t_packed((struct packed){ 'p', 9 }));
	USE(t_extended((struct extended){ 0.5 })); /* shows: t_extended({only = 0.5}) = same */
	/* shows: t_either({number = 1065353216, real = 1}) = same */
	USE(t_either((union either){ .real = 1 }));
	USE(t_quad((quad){ 1, 2, 3, 4 })); /* shows: t_quad({1, 2, 3, 4}) = same */
}

int main(void)
{
	struct packed packed = { 'p', 1 };

	scalars();
	aggregates();
	t_nothing(); /* shows: t_nothing() */
	/* shows: t_integers(1, 2, 'c', 4, 5, 6, -7, 8, "i") */
	t_integers(1, 2, 'c', 4, 5, 6, -7, 8, "i");
	/* shows: t_doubles(1, 2, 3, 4, 0, 5, 6, 7, 8, 9.5, 10.5) */
	t_doubles(1, 2, 3, 4, 0, 5, 6, 7, 8, 9.5F, 10.5);
	/* shows: t_overtaken(1, 2, 3, 4, 5, {a = 6, b = 7}, 8) */
	t_overtaken(1, 2, 3, 4, 5, (struct pair){ 6, 7 }, 8);
	/* shows: t_padded({first = 'p', second = 1}, 2, {first = 'p', second = 1}, {only = 3}, 4)
	 */
	t_padded(packed, 2, packed, (struct aligned){ 3 }, 4);
	/* shows: t_hidden(3, "h") = {id = 3, tag = "abc", name = "h", many = {0, 0, 0, 0, 0, 0, 0,
	 * 0, ...}} */
	USE(t_hidden(3, "h"));
	USE(t_variadic("%d", 2, 3, 4.5)); /* shows: t_variadic("%d", 2, ...) = 2 */
	return 0;
}
