// Exceptions that pass through a library call, and that begin in one.
#include <cstdio>
#include <locale>
#include <stdexcept>

extern "C" {
#include "callee.h"
}

struct Guard {
	__attribute__((always_inline, no_instrument_function)) ~Guard()
	{
		looped(0);
	}
};

extern "C" APART int thrower(int value)
{
	Guard guard;
	throw value;
}

extern "C" APART int rethrower(int value)
{
	try {
		return apply(thrower, value);
	} catch (...) {
		throw;
	}
}

int main()
{
	int sum = 0;

	for (int i = 1; i <= 3; i++) {
		try {
			apply(rethrower, i);
		} catch (int value) {
			sum += once(value);
		}
	}
	try {
		std::locale unknown("no such locale");
	} catch (const std::runtime_error &) {
		sum += tail(0);
	}
	std::printf("%d\n", sum);
}
