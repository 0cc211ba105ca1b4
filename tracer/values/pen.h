/*
 * Writes scalars as text into a buffer of fixed size, without a terminator. What does not fit is
 * dropped.
 */
#pragma once

#include <string.h>

#include "values/type.h"

struct pen {
	char *at, *end;
	bool ran_out;
};

static inline void pen_bytes(struct pen *pen, const void *bytes, size_t size)
{
	if (size > (size_t)(pen->end - pen->at)) {
		pen->end = pen->at;
		pen->ran_out = true;
		return;
	}
	memcpy(pen->at, bytes, size);
	pen->at += size;
}

static inline void pen_text(struct pen *pen, const char *text)
{
	pen_bytes(pen, text, strlen(text));
}

void pen_integer(struct pen *pen, uint64_t value, bool is_signed);
void pen_wide_integer(struct pen *pen, unsigned __int128 value, bool is_signed);
void pen_hex(struct pen *pen, uint64_t value);
void pen_octal(struct pen *pen, uint64_t value);
void pen_pointer(struct pen *pen, uint64_t value);

/* Writes the fewest digits that read back as the same number of this size. */
void pen_float(struct pen *pen, long double value, unsigned size, bool with_plus);

/*
 * Writes the value by name, or as A|B|0x40. If no name applies, writes nothing and returns false.
 */
bool pen_constant(struct pen *pen, uint64_t value, const struct constants *constants);

void pen_char(struct pen *pen, uint32_t code);

/*
 * Writes quoted and escaped text. "..." follows the quotes if has_more is set, or if there is no
 * room for all of it.
 */
void pen_quoted(struct pen *pen, const uint8_t *bytes, size_t size, bool has_more);
