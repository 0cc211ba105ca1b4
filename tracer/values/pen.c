#include "values/pen.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"

/* Room for one more escaped character, the closing quote and the dots. */
#define ROOM_TO_GO_ON 24

static const char digits[] = "0123456789abcdef";

static inline void pen_digits(struct pen *pen, uint64_t value, unsigned base)
{
	char text[24], *end = text + sizeof(text), *at = end;

	do
		*--at = digits[value % base];
	while (value /= base);
	pen_bytes(pen, at, (size_t)(end - at));
}

void pen_integer(struct pen *pen, uint64_t value, bool is_signed)
{
	if (is_signed && (int64_t)value < 0) {
		pen_text(pen, "-");
		value = -value;
	}
	pen_digits(pen, value, 10);
}

void pen_wide_integer(struct pen *pen, unsigned __int128 value, bool is_signed)
{
	char text[40], *end = text + sizeof(text), *at = end;

	if (is_signed && (__int128)value < 0) {
		pen_text(pen, "-");
		value = -value;
	}
	do
		*--at = digits[value % 10];
	while (value /= 10);
	pen_bytes(pen, at, (size_t)(end - at));
}

void pen_hex(struct pen *pen, uint64_t value)
{
	if (value)
		pen_text(pen, "0x");
	pen_digits(pen, value, 16);
}

void pen_octal(struct pen *pen, uint64_t value)
{
	if (value)
		pen_text(pen, "0");
	pen_digits(pen, value, 8);
}

void pen_pointer(struct pen *pen, uint64_t value)
{
	if (value)
		pen_hex(pen, value);
	else
		pen_text(pen, "NULL");
}

static long double read_float(const char *text, unsigned size)
{
	return size == sizeof(float)  ? strtof(text, NULL) :
	       size == sizeof(double) ? strtod(text, NULL) :
					strtold(text, NULL);
}

void pen_float(struct pen *pen, long double value, unsigned size, bool with_plus)
{
	bool is_normal = size == sizeof(float)	? isnormal((float)value) :
			 size == sizeof(double) ? isnormal((double)value) :
						  isnormal(value);
	/*
	 * A normal number survives a round trip with this many digits, so any shorter text is these
	 * digits without their trailing zeros.
	 */
	int kept = size == sizeof(float) ? FLT_DIG : size == sizeof(double) ? DBL_DIG : LDBL_DIG;
	char text[48];

	for (int precision = is_normal ? kept : 1; precision <= kept + 3; precision++) {
		snprintf(text, sizeof(text), with_plus ? "%+.*Lg" : "%.*Lg", precision, value);
		if (!isfinite(value) || read_float(text, size) == value)
			break;
	}
	pen_text(pen, text);
}

bool pen_constant(struct pen *pen, uint64_t value, const struct constants *constants)
{
	const struct constant *end = constants->items + constants->count;
	uint64_t named = 0;

	for (const struct constant *constant = constants->items; constant < end; constant++)
		if (constant->value == value && !constant->mask)
			return pen_text(pen, constant->name), true;
	for (const struct constant *flag = constants->items; constants->are_flags && flag < end;
	     flag++) {
		uint64_t mask = flag->mask ?: flag->value;

		if (!mask || mask & named || (value & mask) != flag->value)
			continue;
		pen_text(pen, named ? "|" : "");
		pen_text(pen, flag->name);
		named |= mask;
	}
	if (named && value & ~named) {
		pen_text(pen, "|");
		pen_hex(pen, value & ~named);
	}
	return named;
}

static void pen_escaped(struct pen *pen, uint8_t byte, char quote)
{
	static const char controls[] = "\a\b\t\n\v\f\r\\", letters[] = "abtnvfr\\";
	const char *control = memchr(controls, byte, sizeof(controls) - 1);

	if (control)
		pen_bytes(pen, (char[]){ '\\', letters[control - controls] }, 2);
	else if (byte == (uint8_t)quote)
		pen_bytes(pen, (char[]){ '\\', quote }, 2);
	else if (byte < ' ' || byte > '~')
		pen_bytes(pen, (char[]){ '\\', 'x', digits[byte >> 4], digits[byte & 15] }, 4);
	else
		pen_bytes(pen, &byte, 1);
}

void pen_char(struct pen *pen, uint32_t code)
{
	if (code > UINT8_MAX) {
		pen_hex(pen, code);
		return;
	}
	pen_text(pen, "'");
	if (code)
		pen_escaped(pen, (uint8_t)code, '\'');
	else
		pen_text(pen, "\\0");
	pen_text(pen, "'");
}

/*
 * The length of the first character if it is well formed, beyond ASCII and harmless to a terminal;
 * or 0.
 */
static size_t printable_length(const uint8_t *bytes, size_t size)
{
	char character[5] = { 0 };
	uint32_t code;

	memcpy(character, bytes, MIN(size, sizeof(character) - 1));

	size_t length = text_decode(character, &code);

	return length > 1 && !text_acts_on_terminal(code) ? length : 0;
}

/* The size without a last character that has been cut in two. */
static size_t whole_characters(const uint8_t *bytes, size_t size)
{
	for (size_t back = 1; back <= MIN(size, 3); back++) {
		uint8_t byte = bytes[size - back];

		if ((byte & 0xc0) != 0x80)
			return byte >= (uint8_t)(0xff00 >> (back + 1)) && byte < 0xf8 ?
				       size - back :
				       size;
	}
	return size;
}

void pen_quoted(struct pen *pen, const uint8_t *bytes, size_t size, bool has_more)
{
	const uint8_t *end = bytes + (has_more ? whole_characters(bytes, size) : size);

	pen_text(pen, "\"");
	while (bytes < end && pen->end - pen->at >= ROOM_TO_GO_ON) {
		size_t length = *bytes < 0x80 ? 0 : printable_length(bytes, (size_t)(end - bytes));

		if (length)
			pen_bytes(pen, bytes, length);
		else if (*bytes >= ' ' && *bytes <= '~' && *bytes != '"' && *bytes != '\\')
			*pen->at++ = (char)*bytes;
		else
			pen_escaped(pen, *bytes, '"');
		bytes += length ?: 1;
	}
	pen_text(pen, has_more || bytes < end ? "\"..." : "\"");
}
