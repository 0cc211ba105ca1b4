// Exceptions leave inlined functions, for which clang calls no exit hook, again and again.
#include <cstdio>

#include "../../cases/case.h"

#define INLINED __attribute__((always_inline)) inline

static long sum;

extern "C" {

FN void check(int n)
{
	if (n % 3 == 0)
		throw n;
}

INLINED void inner(int n)
{
	check(n);
	if (n % 3 == 1)
		throw n;
}

INLINED void outer(int n)
{
	inner(n);
	sum++;
}

FN void work(int n)
{
	sum += n;
}

INLINED void attempt(int n)
{
	try {
		outer(n);
	} catch (int) {
		sum += 2;
	}
}

FN void loop()
{
	for (int n = 0; n < 900; n++) {
		try {
			outer(n);
		} catch (int) {
			sum += 3;
		}
		attempt(n);
	}
}
}

int main()
{
	loop();
	work(1);
	std::printf("sum %ld\n", sum);
}
