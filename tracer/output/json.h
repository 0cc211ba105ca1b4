/*
 * Streams JSON to the output: the members of the outer two levels each on a line. A key is NULL
 * within an array. Bytes that are not UTF-8 become the four characters \xNN.
 *
 * The writer may be NULL, and then nothing is written. So one function can describe a thing for
 * text and for JSON, with no test of the format.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero to begin with. */
struct json {
	unsigned depth;
	bool has_member;
	bool is_in_html; /* no text may end the script element, or open a comment in it */
};

/* A writer for one value on one line, with no newline after it. */
#define JSON_INLINE ((struct json){ .depth = 3 })

/* The bracket is one of "{[" and "}]". */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_string(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, uint64_t number);
/* The number has two decimals at most, and is null if it is not finite. */
void json_decimal(struct json *json, const char *key, double number);
/* The percentage has exactly two decimals, and may exceed 100. */
void json_percent(struct json *json, const char *key, uint64_t part, uint64_t whole);
void json_bool(struct json *json, const char *key, bool value);
/* The text must be a value in JSON's own syntax. */
void json_literal(struct json *json, const char *key, const char *text, size_t length);
void json_null(struct json *json, const char *key);
void json_words(struct json *json, const char *key, char *const *words);

/* These give null for an empty text, or for 0. */
void json_known_string(struct json *json, const char *key, const char *text);
void json_known_number(struct json *json, const char *key, uint64_t number);

/* These add numbers to an array. */
void json_numbers(struct json *json, const uint64_t *numbers, size_t count);

#define JSON_NUMBERS(json, ...) \
	json_numbers(json, (uint64_t[]){ __VA_ARGS__ }, COUNT_OF(((uint64_t[]){ __VA_ARGS__ })))
