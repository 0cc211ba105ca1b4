#include "view/values.h"

#include <ctype.h>
#include <math.h>

#include "output/output.h"
#include "values/string_writer.h"

static const struct {
	const char *name, *style;
} colors[] = {
	{ "red", "\033[31m" },	{ "green", "\033[32m" },   { "yellow", "\033[33m" },
	{ "blue", "\033[34m" }, { "magenta", "\033[35m" }, { "cyan", "\033[36m" },
	{ "bold", STYLE_BOLD }, { "gray", "\033[90m" },
};

/* The bytes as a string, with \x00 for each zero byte. The caller frees it. */
static char *terminated(struct cursor bytes)
{
	byte_buffer text = { 0 };

	for (const uint8_t *at = bytes.at; at < bytes.end; at++)
		put_bytes(&text, *at ? (const char *)at : "\\x00", *at ? 1 : 4);
	vector_push(&text, '\0');
	return (char *)text.items;
}

static void put_printable(byte_buffer *text, struct cursor bytes)
{
	const uint8_t *at = bytes.at;

	while (at < bytes.end && *at >= ' ' && *at <= '~')
		at++;
	if (at == bytes.end) {
		put_bytes(text, bytes.at, cursor_left(&bytes));
		return;
	}

	AUTO_FREE char *raw = terminated(bytes);
	AUTO_FREE char *printable = text_printable(raw);

	put_bytes(text, printable, strlen(printable));
}

bool put_arguments(byte_buffer *text, struct cursor items)
{
	bool any = false;

	for (struct annotation item; annotation_find(&items, ANNOTATION_ARGUMENT, &item);
	     any = true) {
		put_bytes(text, ", ", any ? 2 : 0);
		put_printable(text, item.bytes);
	}
	return any;
}

bool put_result(byte_buffer *text, const char *prefix, struct cursor items)
{
	struct annotation item;

	if (!annotation_find(&items, ANNOTATION_RESULT, &item))
		return false;
	put_bytes(text, prefix, strlen(prefix));
	put_printable(text, item.bytes);
	return true;
}

char *values_text(struct cursor items)
{
	byte_buffer text = { 0 };

	vector_push(&text, '(');

	const bool has_arguments = put_arguments(&text, items);

	vector_push(&text, ')');
	if (!put_result(&text, " = ", items) && !has_arguments)
		text.count = 0;
	vector_push(&text, '\0');
	return (char *)text.items;
}

static void json_value(struct json *json, const char *key, struct cursor bytes)
{
	AUTO_FREE char *text = terminated(bytes);

	json_string(json, key, text);
}

void json_values(struct json *json, struct cursor items)
{
	struct cursor arguments = items;
	struct annotation item;

	if (annotation_find(&arguments, ANNOTATION_ARGUMENT, &item)) {
		json_open(json, "arguments", '[');
		do
			json_value(json, NULL, item.bytes);
		while (annotation_find(&arguments, ANNOTATION_ARGUMENT, &item));
		json_close(json, ']');
	} else {
		json_null(json, "arguments");
	}
	if (annotation_find(&items, ANNOTATION_RESULT, &item))
		json_value(json, "result", item.bytes);
	else
		json_null(json, "result");
}

static bool has_only_digits(struct cursor text)
{
	text.at += *text.at == '-';
	while (cursor_left(&text) && isdigit(*text.at))
		text.at++;
	return !cursor_left(&text);
}

void json_typed_value(struct json *json, const char *key, const struct recorded_value *value)
{
	char digits[sizeof("-170141183460469231731687303715884105728")];
	struct string_writer out = { digits, digits + sizeof(digits), false };
	AUTO_FREE byte_buffer bytes = { 0 };

	if (value->type == VALUE_UNKNOWN || value->type == VALUE_NULL) {
		json_null(json, key);
	} else if (value->type == VALUE_BOOL) {
		json_bool(json, key, value->integer);
	} else if (value->type == VALUE_STRING || value->type == VALUE_CHAR) {
		vector_reserve(&bytes, 1);
		value_put_unquoted(&bytes, value);
		json_value(json, key, cursor_over(bytes.items, bytes.count));
	} else if (value->type == VALUE_FLOAT && value->text.at[*value->text.at == '-'] != '0' &&
		   has_only_digits(value->text)) {
		/* Python's integers may be too long for any of ours. */
		json_literal(json, key, (const char *)value->text.at, cursor_left(&value->text));
	} else if (value->type == VALUE_FLOAT && isfinite(value->real)) {
		string_put_float(&out, value->real, sizeof(double), false);
		if (has_only_digits(cursor_over(digits, (size_t)(out.at - digits))))
			out.at = stpcpy(out.at, ".0");
		json_literal(json, key, digits, (size_t)(out.at - digits));
	} else if (value->type == VALUE_FLOAT || !value->is_number) {
		json_value(json, key, value->text);
	} else {
		if (value->integer == (int64_t)value->integer)
			string_put_integer(&out, (uint64_t)value->integer, true);
		else
			string_put_wide_integer(&out, (unsigned __int128)value->integer, true);
		json_literal(json, key, digits, (size_t)(out.at - digits));
	}
}

const char *color_of(struct cursor items)
{
	const char *style = NULL;

	/* The last decides, since a reading's triggers come after the recording's. */
	for (struct annotation item; annotation_find(&items, ANNOTATION_COLOR, &item);)
		for (size_t i = 0; i < COUNT_OF(colors); i++)
			if (cursor_left(&item.bytes) == strlen(colors[i].name) &&
			    !memcmp(item.bytes.at, colors[i].name, strlen(colors[i].name)))
				style = colors[i].style;
	return style;
}
