/* An event's annotations as text. They come from a file, so any bytes may be given. */
#pragma once

#include "analysis/read/annotations.h"
#include "output/json.h"
#include "trace/recorded_value.h"

/* Each appends text that is safe to print, with no terminator, and says whether there was any. */
bool put_arguments(byte_buffer *text, struct cursor items); /* with commas between them */
bool put_result(byte_buffer *text, const char *prefix, struct cursor items);

/* The members "arguments" and "result". */
void json_values(struct json *json, struct cursor items);

/* The escape sequence of the colour that the items name, or NULL. */
const char *color_of(struct cursor items);

/* '(1, "a") = 3', from the items of a call's entry and exit; or empty. The caller frees it. */
char *values_text(struct cursor items);

/* As a number if it has one, and else as a truth value, a string or null. */
void json_typed_value(struct json *json, const char *key, const struct recorded_value *value);
