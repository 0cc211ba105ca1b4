/*
 * Arguments and results as a trace has them. Each is written as a literal, whose form gives its
 * type. A name that stands for a number, such as O_RDONLY or &lock, has that number after it.
 */
#pragma once

#include "trace/annotation.h"

/* In a list of names, this stands for arg1, arg2 and so on, as far as the call has them. */
#define ALL_ARGUMENTS "*"
#define RESULT_VALUE "retval"

enum value_type {
	VALUE_UNKNOWN,
	VALUE_INTEGER,
	VALUE_FLOAT,
	VALUE_BOOL,
	VALUE_NULL,
	VALUE_CHAR,
	VALUE_STRING,
	VALUE_OTHER, /* a name, or something with parts */
};

struct recorded_value {
	__int128 integer;
	double real; /* of an integer too */
	struct cursor text; /* the whole literal */
	enum value_type type;
	bool is_number; /* it has one, whatever its type */
	bool is_cut; /* a string that went on */
	bool is_shown; /* else it is only a condition's operand */
};

static inline bool is_value_kind(enum annotation_kind kind)
{
	return kind == ANNOTATION_ARGUMENT || kind == ANNOTATION_RESULT ||
	       kind == ANNOTATION_OPERAND;
}

struct recorded_value value_from_text(struct cursor text);

/* Moves past the next value among an event's items. False if there is none. */
bool value_take(struct cursor *items, struct recorded_value *value);

/* These are for a string or a character. The second appends the bytes that it stands for. */
struct cursor value_within_quotes(const struct recorded_value *value);
void value_put_unquoted(byte_buffer *bytes, const struct recorded_value *value);

static inline bool names_result(const char *name)
{
	const char *cast_end = *name == '(' ? strchr(name, ')') : NULL;

	return *(cast_end ? cast_end + 1 : name) == *RESULT_VALUE;
}

/* Which of its event's values has the name; or -1. The list may be NULL. */
int value_position(char *const *names, const char *name);

/* A short cut for the commonest case: false unless it is a plain decimal number below 10^18. */
static inline bool value_is_small_integer(const struct cursor *items, int position, int64_t *number)
{
	const uint8_t *at = items->at;

	for (; items->end - at > 2 && is_value_kind(*at) && at[1] < items->end - at - 1 &&
	       at[1] < 0x80;
	     at += 2 + at[1]) {
		if (position--)
			continue;

		const uint8_t *end = at + 2 + at[1], *digit = at + 2 + (at[2] == '-');
		uint64_t sum = 0;

		if (digit >= end || end - digit > 18 || (*digit == '0' && end - digit > 1))
			return false;
		while (digit < end && *digit - (unsigned)'0' < 10)
			sum = 10 * sum + (*digit++ - '0');
		*number = at[2] == '-' ? -(int64_t)sum : (int64_t)sum;
		return digit == end;
	}
	return false;
}

/* It is VALUE_UNKNOWN if the items have none at that position. */
struct recorded_value value_at(struct cursor items, int position);
