/*
 * Writes scalars as text into a buffer of fixed size, without a terminator. What does not fit is
 * dropped.
 */
#pragma once

#include <string.h>

#include "values/types/type.h"

struct string_writer {
	char *at, *end;
	bool overflowed;
};

static inline void string_put_bytes(struct string_writer *out, const void *bytes, size_t size)
{
	if (size > (size_t)(out->end - out->at)) {
		out->end = out->at;
		out->overflowed = true;
		return;
	}
	memcpy(out->at, bytes, size);
	out->at += size;
}

static inline void string_put_text(struct string_writer *out, const char *text)
{
	string_put_bytes(out, text, strlen(text));
}

void string_put_integer(struct string_writer *out, uint64_t value, bool is_signed);
void string_put_wide_integer(struct string_writer *out, unsigned __int128 value, bool is_signed);
void string_put_hex(struct string_writer *out, uint64_t value);
void string_put_octal(struct string_writer *out, uint64_t value);
void string_put_pointer(struct string_writer *out, uint64_t value);

/* Writes the fewest digits that read back as the same number of this size. */
void string_put_float(struct string_writer *out, long double value, unsigned size, bool with_plus);

/*
 * Writes the value by name, or as A|B|0x40. If no name applies, writes nothing and returns false.
 */
bool string_put_constant(struct string_writer *out, uint64_t value,
			 const struct constants *constants);

void string_put_char(struct string_writer *out, uint32_t code);

/*
 * Writes quoted and escaped text. "..." follows the quotes if has_more is set, or if there is no
 * room for all of it.
 */
void string_put_quoted(struct string_writer *out, const uint8_t *bytes, size_t size, bool has_more);
