/* The functions of libregisters.so, which between them use every way to pass a value. */
#pragma once

#define AVX __attribute__((target("avx")))

typedef double quad __attribute__((vector_size(32)));

struct pair {
	double a, b;
};

struct large {
	long items[5];
};

/* Returns %al, which tells a variadic function how many vector registers it was given. */
int vector_count(int unused, ...);
double sum_doubles(int count, ...);
long weigh_longs(long a, long b, long c, long d, long e, long f, long g, long h);
AVX quad weigh_quads(quad a, quad b, quad c, quad d, quad e, quad f, quad g, quad h);
long double divide(long double a, long double b);
_Complex long double turn(_Complex long double value);
__int128 widen(long high, long low);
struct pair swap(struct pair pair);
struct large reverse(struct large large);
