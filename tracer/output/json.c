#include "output/json.h"

#include <math.h>

#include "output/output.h"

#define DEEPEST_ON_OWN_LINE 2

static void new_line(unsigned depth)
{
	out_text("\n");
	out_repeat(' ', 2 * (size_t)depth);
}

/* False if there is no writer. */
static bool begin_value(struct json *json, const char *key)
{
	if (!json)
		return false;
	if (json->has_member)
		out_text(json->depth > DEEPEST_ON_OWN_LINE && !json->is_in_html ? ", " : ",");
	if (json->depth && json->depth <= DEEPEST_ON_OWN_LINE && !json->is_in_html)
		new_line(json->depth);
	json->has_member = true;
	if (key) {
		out_text("\"");
		out_text(key);
		out_text("\": ");
	}
	return true;
}

void json_open(struct json *json, const char *key, char bracket)
{
	if (!begin_value(json, key))
		return;
	out_bytes(&bracket, 1);
	json->depth++;
	json->has_member = false;
}

void json_close(struct json *json, char bracket)
{
	if (!json)
		return;
	if (json->depth-- <= DEEPEST_ON_OWN_LINE && json->has_member)
		new_line(json->depth);
	out_bytes(&bracket, 1);
	json->has_member = true;
	if (!json->depth)
		out_text("\n");
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (!begin_value(json, key))
		return;
	out_text("\"");
	while (*text) {
		size_t length = 0;
		uint32_t code;

		while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
		       text[length] != '\\' && !(text[length] == '<' && json->is_in_html))
			length++;
		if (length) {
			out_bytes(text, length);
			text += length;
			continue;
		}
		if (!(length = text_decode(text, &code))) {
			out_format("\\\\x%02x", (uint8_t)*text);
			length = 1;
		} else if (code == '"' || code == '\\') {
			out_format("\\%c", *text);
		} else if (code == '<' || text_acts_on_terminal(code)) {
			out_format("\\u%04x", code);
		} else {
			out_bytes(text, length);
		}
		text += length;
	}
	out_text("\"");
}

void json_number(struct json *json, const char *key, uint64_t number)
{
	if (begin_value(json, key))
		out_number(number, 0);
}

void json_decimal(struct json *json, const char *key, double number)
{
	if (begin_value(json, key))
		out_text(isfinite(number) ? decimal_text(number).text : "null");
}

void json_numbers(struct json *json, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		json_number(json, NULL, numbers[i]);
}

void json_percent(struct json *json, const char *key, uint64_t part, uint64_t whole)
{
	uint64_t hundredths = percent_hundredths(part, whole);

	json_number(json, key, hundredths / 100);
	if (json)
		out_format(".%02u", (unsigned)(hundredths % 100));
}

void json_bool(struct json *json, const char *key, bool value)
{
	if (begin_value(json, key))
		out_text(value ? "true" : "false");
}

void json_literal(struct json *json, const char *key, const char *text, size_t length)
{
	if (begin_value(json, key))
		out_bytes(text, length);
}

void json_null(struct json *json, const char *key)
{
	if (begin_value(json, key))
		out_text("null");
}

void json_words(struct json *json, const char *key, char *const *words)
{
	json_open(json, key, '[');
	for (; words && *words; words++)
		json_string(json, NULL, *words);
	json_close(json, ']');
}

void json_known_string(struct json *json, const char *key, const char *text)
{
	if (*text)
		json_string(json, key, text);
	else
		json_null(json, key);
}

void json_known_number(struct json *json, const char *key, uint64_t number)
{
	if (number)
		json_number(json, key, number);
	else
		json_null(json, key);
}
