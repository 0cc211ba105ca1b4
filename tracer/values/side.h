/*
 * Builds the captures and the template for a function's entry, or for its return, value by value.
 */
#pragma once

#include "values/debug_types.h"
#include "values/operands.h"
#include "values/value.h"
#include "values/values.h"

/* The caller sets the first two members and the prologue, and leaves the rest zero. */
struct side {
	struct type_reader *types; /* its pool holds the results */
	unsigned string_limit;
	struct operands operands;

	VECTOR(struct part) parts;
	byte_buffer punctuation; /* the text before the next part */
	size_t scalars; /* how many the current value has so far */
	size_t first_part, first_capture; /* of the current value */
	const struct value *whole; /* the current value */
	struct shown_value_list list;
};

void side_add(struct side *side, const struct value *value);
void side_add_text(struct side *side, const char *text);

/* Shows the last value only if the flags have all the bits of either set. */
void side_make_optional(struct side *side, const struct value *flags, const uint64_t bits[2]);

/* Moves the results to the pool, and frees the rest. */
void side_finish(struct side *side, struct capture_list *captures, struct shown_value_list *list);
