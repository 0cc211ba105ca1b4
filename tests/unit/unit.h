/* cmocka, with the headers that it needs first, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both the tracer and cmocka define it, so this header comes after the tracer's. */
#undef fail

#include <cmocka.h>

/* cmocka's own has no name that all its versions accept without a warning. */
static inline void assert_between(uint64_t value, uint64_t least, uint64_t most)
{
	assert_true(least <= value && value <= most);
}

void random_seed(uint64_t seed);
uint64_t random_bits(void);

static inline uint32_t random_below(uint32_t limit)
{
	return (uint32_t)((random_bits() >> 32) * limit >> 32);
}

static inline bool one_in(uint32_t odds)
{
	return !random_below(odds);
}
