#include "values/string_writer.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"

/* Room for one more escaped character, the closing quote and the dots. */
#define ROOM_TO_CONTINUE 24

static const char digits[] = "0123456789abcdef";

static inline void string_put_digits(struct string_writer *out, uint64_t value, unsigned base)
{
	char text[24], *end = text + sizeof(text), *at = end;

	do
		*--at = digits[value % base];
	while (value /= base);
	string_put_bytes(out, at, (size_t)(end - at));
}

void string_put_integer(struct string_writer *out, uint64_t value, bool is_signed)
{
	if (is_signed && (int64_t)value < 0) {
		string_put_text(out, "-");
		value = -value;
	}
	string_put_digits(out, value, 10);
}

void string_put_wide_integer(struct string_writer *out, unsigned __int128 value, bool is_signed)
{
	char text[40], *end = text + sizeof(text), *at = end;

	if (is_signed && (__int128)value < 0) {
		string_put_text(out, "-");
		value = -value;
	}
	do
		*--at = digits[value % 10];
	while (value /= 10);
	string_put_bytes(out, at, (size_t)(end - at));
}

void string_put_hex(struct string_writer *out, uint64_t value)
{
	if (value)
		string_put_text(out, "0x");
	string_put_digits(out, value, 16);
}

void string_put_octal(struct string_writer *out, uint64_t value)
{
	if (value)
		string_put_text(out, "0");
	string_put_digits(out, value, 8);
}

void string_put_pointer(struct string_writer *out, uint64_t value)
{
	if (value)
		string_put_hex(out, value);
	else
		string_put_text(out, "NULL");
}

static long double read_float(const char *text, unsigned size)
{
	return size == sizeof(float)  ? strtof(text, NULL) :
	       size == sizeof(double) ? strtod(text, NULL) :
					strtold(text, NULL);
}

void string_put_float(struct string_writer *out, long double value, unsigned size, bool with_plus)
{
	bool is_normal = size == sizeof(float)	? isnormal((float)value) :
			 size == sizeof(double) ? isnormal((double)value) :
						  isnormal(value);
	/*
	 * A normal number survives a round trip with this many digits, so any shorter text is these
	 * digits without their trailing zeros.
	 */
	int exact_digits = size == sizeof(float)  ? FLT_DIG :
			   size == sizeof(double) ? DBL_DIG :
						    LDBL_DIG;
	char text[48];

	for (int precision = is_normal ? exact_digits : 1; precision <= exact_digits + 3;
	     precision++) {
		snprintf(text, sizeof(text), with_plus ? "%+.*Lg" : "%.*Lg", precision, value);
		if (!isfinite(value) || read_float(text, size) == value)
			break;
	}
	string_put_text(out, text);
}

bool string_put_constant(struct string_writer *out, uint64_t value,
			 const struct constants *constants)
{
	const struct constant *end = constants->items + constants->count;
	uint64_t named = 0;

	for (const struct constant *constant = constants->items; constant < end; constant++)
		if (constant->value == value && !constant->mask)
			return string_put_text(out, constant->name), true;
	for (const struct constant *flag = constants->items; constants->are_flags && flag < end;
	     flag++) {
		uint64_t mask = flag->mask ?: flag->value;

		if (!mask || mask & named || (value & mask) != flag->value)
			continue;
		string_put_text(out, named ? "|" : "");
		string_put_text(out, flag->name);
		named |= mask;
	}
	if (named && value & ~named) {
		string_put_text(out, "|");
		string_put_hex(out, value & ~named);
	}
	return named;
}

static void string_put_escaped(struct string_writer *out, uint8_t byte, char quote)
{
	static const char controls[] = "\a\b\t\n\v\f\r\\", letters[] = "abtnvfr\\";
	const char *control = memchr(controls, byte, sizeof(controls) - 1);

	if (control)
		string_put_bytes(out, (char[]){ '\\', letters[control - controls] }, 2);
	else if (byte == (uint8_t)quote)
		string_put_bytes(out, (char[]){ '\\', quote }, 2);
	else if (byte < ' ' || byte > '~')
		string_put_bytes(out, (char[]){ '\\', 'x', digits[byte >> 4], digits[byte & 15] },
				 4);
	else
		string_put_bytes(out, &byte, 1);
}

void string_put_char(struct string_writer *out, uint32_t code)
{
	if (code > UINT8_MAX) {
		string_put_hex(out, code);
		return;
	}
	string_put_text(out, "'");
	if (code)
		string_put_escaped(out, (uint8_t)code, '\'');
	else
		string_put_text(out, "\\0");
	string_put_text(out, "'");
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

void string_put_quoted(struct string_writer *out, const uint8_t *bytes, size_t size, bool has_more)
{
	const uint8_t *end = bytes + (has_more ? whole_characters(bytes, size) : size);

	string_put_text(out, "\"");
	while (bytes < end && out->end - out->at >= ROOM_TO_CONTINUE) {
		size_t length = *bytes < 0x80 ? 0 : printable_length(bytes, (size_t)(end - bytes));

		if (length)
			string_put_bytes(out, bytes, length);
		else if (*bytes >= ' ' && *bytes <= '~' && *bytes != '"' && *bytes != '\\')
			*out->at++ = (char)*bytes;
		else
			string_put_escaped(out, *bytes, '"');
		bytes += length ?: 1;
	}
	string_put_text(out, has_more || bytes < end ? "\"..." : "\"");
}
