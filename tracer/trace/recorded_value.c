#include "trace/recorded_value.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/text.h"

#define CUT_MARK "..."
#define MAX_DIGITS 38
#define MAX_FLOAT_LENGTH 64

static bool is_word(struct cursor text, const char *word)
{
	return cursor_left(&text) == strlen(word) && !memcmp(text.at, word, strlen(word));
}

static unsigned digit_value(uint8_t digit)
{
	return isdigit(digit)  ? digit - (unsigned)'0' :
	       isxdigit(digit) ? (digit | ' ') - 'a' + 10U :
				 16;
}

static bool parse_integer(struct cursor text, struct recorded_value *value)
{
	const bool is_negative = cursor_left(&text) && *text.at == '-';
	const uint8_t *at = text.at + is_negative;
	const unsigned base = text.end - at < 2 || *at != '0' ? 10 : at[1] == 'x' ? 16 : 8;
	unsigned __int128 number = 0;

	at += base == 16 ? 2 : 0;
	if (at == text.end || text.end - at > (base == 16 ? 31 : MAX_DIGITS))
		return false;
	for (; at < text.end; at++) {
		if (digit_value(*at) >= base)
			return false;
		number = number * base + digit_value(*at);
	}
	value->integer = is_negative ? -(__int128)number : (__int128)number;
	value->real = number >> 63 ? (double)value->integer : (double)(int64_t)value->integer;
	return value->is_number = true;
}

static bool parse_float(struct cursor text, struct recorded_value *value)
{
	char copy[MAX_FLOAT_LENGTH] = "", *end;
	const size_t length = cursor_left(&text);

	if (length >= sizeof(copy) || !strchr("0123456789-.in", *text.at))
		return false;
	memcpy(copy, text.at, length);
	value->real = strtod(copy, &end);
	return value->is_number = end == copy + length;
}

/* Takes one byte's worth of a quoted text. */
static uint8_t take_unescaped(struct cursor *text)
{
	static const char letters[] = "abtnvfr0", controls[] = "\a\b\t\n\v\f\r";
	uint8_t byte = take_byte(text);

	/* Half of a surrogate pair has no bytes of its own, so it stays as Python writes it. */
	if (byte != '\\' || (cursor_left(text) && *text->at == 'u'))
		return byte;
	byte = take_byte(text);
	if (byte == 'x' && cursor_left(text) >= 2) {
		byte = (uint8_t)(digit_value(take_byte(text)) << 4);
		return byte | (uint8_t)digit_value(take_byte(text));
	}

	const char *letter = byte ? strchr(letters, byte) : NULL;

	return letter ? (uint8_t)controls[letter - letters] : byte;
}

struct cursor value_within_quotes(const struct recorded_value *value)
{
	return (struct cursor){ .at = value->text.at + 1 + (*value->text.at == 'b'),
				.end = value->text.end - 1 - value->is_cut * strlen(CUT_MARK) };
}

/* Python's bytes begin with a b. */
static bool parse_quoted(struct cursor text, struct recorded_value *value)
{
	const uint8_t *first = text.at + (*text.at == 'b');
	const size_t length = (size_t)(text.end - first), mark = strlen(CUT_MARK);
	const bool is_cut = length >= 2 + mark && !memcmp(text.end - mark, CUT_MARK, mark);

	if (length < 2 || (*first != '"' && *first != '\'') ||
	    text.end[is_cut ? -1 - (int)mark : -1] != *first)
		return false;
	value->is_cut = is_cut;
	value->type = *first == '"' ? VALUE_STRING : VALUE_CHAR;
	if (value->type == VALUE_CHAR) {
		struct cursor inside = value_within_quotes(value);

		value->real = (double)(value->integer = take_unescaped(&inside));
		value->is_number = !inside.overrun && !cursor_left(&inside);
	}
	return true;
}

struct recorded_value value_from_text(struct cursor text)
{
	struct recorded_value value = { .text = text };

	if (!cursor_left(&text) || is_word(text, "?"))
		return value;
	if (parse_integer(text, &value)) {
		value.type = VALUE_INTEGER;
	} else if (parse_quoted(text, &value)) {
		return value;
	} else if (parse_float(text, &value)) {
		value.type = VALUE_FLOAT;
	} else {
		const bool is_true = is_word(text, "true") || is_word(text, "True");

		value.real = (double)(value.integer = is_true);
		value.type = is_true || is_word(text, "false") || is_word(text, "False") ?
				     VALUE_BOOL :
			     is_word(text, "NULL") || is_word(text, "None") ? VALUE_NULL :
									      VALUE_OTHER;
		value.is_number = value.type != VALUE_OTHER && !is_word(text, "None");
	}
	return value;
}

static bool skip_to_value(struct cursor *items, struct annotation *item)
{
	while (cursor_left(items) && annotation_take(items, item))
		if (is_value_kind(item->kind))
			return true;
	return false;
}

bool value_take(struct cursor *items, struct recorded_value *value)
{
	struct annotation item;

	if (!skip_to_value(items, &item))
		return false;
	*value = value_from_text(item.bytes);
	value->is_shown = item.kind != ANNOTATION_OPERAND;
	if (cursor_left(items) && *items->at == ANNOTATION_NUMBER && annotation_take(items, &item))
		parse_integer(item.bytes, value);
	return true;
}

struct recorded_value value_at(struct cursor items, int position)
{
	struct recorded_value value = { 0 };
	struct annotation item;

	for (int i = 0; i < position && skip_to_value(&items, &item);)
		i++;
	if (position >= 0)
		value_take(&items, &value);
	return value;
}

void value_put_unquoted(byte_buffer *bytes, const struct recorded_value *value)
{
	for (struct cursor inside = value_within_quotes(value); cursor_left(&inside);)
		vector_push(bytes, take_unescaped(&inside));
}

/* This runs for every call that is tested, and names are short, so a call of strcmp would cost
 * more. */
static bool is_same_name(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

/* The last counts, since a condition may have captured a value again, in the form that it needs. */
int value_position(char *const *names, const char *name)
{
	int found = -1;

	for (int position = 0; names && *names; names++) {
		if (names_result(*names) != names_result(name))
			continue;
		if (is_same_name(*names, name))
			found = position;
		if (**names == *ALL_ARGUMENTS && text_starts_with(name, "arg") &&
		    !name[3 + strspn(name + 3, "0123456789")])
			found = (int)strtol(name + 3, NULL, 10) - 1;
		position++;
	}
	return found;
}
