/* A test of one of a call's values, such as arg1=="PUT" or retval<0. */
#pragma once

#include "trace/recorded_value.h"
#include "values/spec.h"

#define CONDITION_MARK "if:"

enum comparison {
	COMPARISON_EQUAL,
	COMPARISON_UNEQUAL,
	COMPARISON_AT_MOST,
	COMPARISON_AT_LEAST,
	COMPARISON_LESS,
	COMPARISON_GREATER,
	COMPARISON_SHARES_BITS,
};

struct condition {
	struct recorded_value constant;
	struct value_spec *spec;
	const char *name; /* the spec's */
	enum comparison comparison;
	char *constant_text;
	byte_buffer string; /* the constant's bytes, if it is quoted */
};

typedef VECTOR(struct condition) condition_list;

/* How long the condition at the start of the text is: up to a comma or semicolon outside quotes. */
size_t condition_length(const char *text);

/* Prints what is wrong with the text, naming the option. Needs deinit either way. */
bool condition_init(struct condition *condition, const char *option, const char *text);
void condition_deinit(struct condition *condition);

/*
 * Whether all those on the entry hold, or all those on the result. The names are those of the
 * function's values. No condition holds of a value that is unknown.
 */
bool conditions_hold(const condition_list *conditions, bool of_result, char *const *names,
		     const struct cursor *items);

bool conditions_test_result(const condition_list *conditions);
