#include "symbols/demangle/demangler.h"

#include <stdio.h>

/* A step is a part of the symbol that is visited, or a byte of the name. */
enum {
	STEPS_FOR_ANY_SYMBOL = 1 << 16,
	STEPS_PER_BYTE = 256,
	MAX_STEPS = 1 << 24
};

enum demangled demangler_run(struct demangler *d, void (*work)(void *), void *context)
{
	size_t steps = STEPS_FOR_ANY_SYMBOL + STEPS_PER_BYTE * (size_t)(d->end - d->symbol);

	d->steps_left = steps < MAX_STEPS ? steps : MAX_STEPS;
	d->at = d->symbol;
	d->depth = 0;
	d->name.count = 0;
	switch (setjmp(d->escape)) {
	case 0:
		work(context);
		return DEMANGLED;
	case TOO_BIG:
		return TOO_BIG;
	default:
		return MALFORMED;
	}
}

void give_up(struct demangler *d, enum demangled reason)
{
	longjmp(d->escape, (int)reason);
}

uint32_t take_decimal(struct demangler *d)
{
	uint64_t number = 0;

	require(d, is_digit(*d->at));
	while (is_digit(*d->at)) {
		number = number * 10 + (*d->at++ - '0');
		require(d, number <= INT32_MAX);
	}
	return number;
}

void put_number(struct demangler *d, const char *format, uint64_t number)
{
	char text[64];

	snprintf(text, sizeof(text), format, number);
	put(d, text);
}

void put_code_point(struct demangler *d, uint64_t code_point)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	size_t more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
	char bytes[4];

	require(d, code_point && code_point <= 0x10ffff && (code_point & ~0x7ffUL) != 0xd800);
	for (size_t i = more; i; i--, code_point >>= 6)
		bytes[i] = (char)(0x80 | (code_point & 0x3f));
	bytes[0] = (char)(leads[more] | code_point);
	put_bytes(d, bytes, more + 1);
}
