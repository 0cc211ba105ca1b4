/*
 * Builds the captures and the template for a function's entry, or for its return, value by value.
 */
#pragma once

#include "values/dwarf/debug_types.h"
#include "values/operands.h"
#include "values/types/value.h"
#include "values/values.h"

/* The caller sets the first two members and the prologue, and leaves the rest zero. */
struct capture_builder {
	struct type_reader *types; /* its pool holds the results */
	unsigned string_limit;
	struct operands operands;

	VECTOR(struct part) parts;
	byte_buffer punctuation; /* the text before the next part */
	size_t scalars; /* how many the current value has so far */
	size_t first_part, first_capture; /* of the current value */
	const struct value *whole; /* the current value */
	struct value_template list;
};

void capture_add(struct capture_builder *builder, const struct value *value);
void capture_add_label(struct capture_builder *builder, const char *text);

/* Shows the last value only if the flags have all the bits of either set. */
void capture_make_optional(struct capture_builder *builder, const struct value *flags,
			   const uint64_t bits[2]);

/* Moves the results to the pool, and frees the rest. */
void capture_finish(struct capture_builder *builder, struct capture_list *captures,
		    struct value_template *list);
