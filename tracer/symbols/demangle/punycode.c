#include "symbols/demangle/punycode.h"

#include "base/text.h"

enum {
	BASE = 36,
	T_MIN = 1,
	T_MAX = 26,
	SKEW = 38,
	DAMP = 700,
	FIRST_BIAS = 72,
	FIRST_CODE = 128
};

static uint64_t adapt_bias(uint64_t delta, uint64_t count, bool is_first)
{
	uint64_t bias = 0;

	delta /= is_first ? DAMP : 2;
	delta += delta / count;
	for (; delta > (BASE - T_MIN) * T_MAX / 2; bias += BASE)
		delta /= BASE - T_MIN;
	return bias + (BASE - T_MIN + 1) * delta / (delta + SKEW);
}

static uint64_t read_delta(struct demangler *d, const char **at, const char *end, uint64_t bias)
{
	uint64_t delta = 0, weight = 1;

	for (uint64_t k = BASE;; k += BASE) {
		require(d, *at < end && weight <= UINT32_MAX && (is_lower(**at) || is_digit(**at)));

		char c = *(*at)++;
		uint64_t digit = is_lower(c) ? c - 'a' : c - '0' + 26;
		uint64_t threshold = k <= bias ? T_MIN : k >= bias + T_MAX ? T_MAX : k - bias;

		delta += digit * weight;
		if (digit < threshold)
			return delta;
		weight *= BASE - threshold;
	}
}

/* Inserts a character at this index among those that were added to the name since start. */
static void insert(struct demangler *d, size_t start, uint64_t index, uint64_t code_point)
{
	size_t end = d->name.count, place = start;
	char bytes[4];

	spend(d, end - start);
	put_code_point(d, code_point);

	char *name = d->name.items;
	size_t size = d->name.count - end;

	while (place < end && (is_continuation_byte(name[place]) || index--))
		place++;
	memcpy(bytes, name + end, size);
	memmove(name + place + size, name + place, end - place);
	memcpy(name + place, bytes, size);
}

void put_punycode(struct demangler *d, const char *text, size_t length)
{
	const char *delimiter = memrchr(text, '_', length), *end = text + length;
	const char *at = delimiter ? delimiter + 1 : text;
	size_t start = d->name.count, count = delimiter ? delimiter - text : 0;
	uint64_t code_point = FIRST_CODE, bias = FIRST_BIAS;

	put_bytes(d, text, count);
	for (uint64_t index = 0; at < end; index++) {
		uint64_t delta = read_delta(d, &at, end, bias);

		bias = adapt_bias(delta, ++count, !index);
		index += delta;
		code_point += index / count;
		index %= count;
		insert(d, start, index, code_point);
	}
}
