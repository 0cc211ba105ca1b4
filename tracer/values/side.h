/* Builds the captures and the parts for a function's entry, or for its return, value by value. */
#pragma once

#include "values/place.h"
#include "values/pool.h"
#include "values/shown.h"
#include "values/values.h"

struct value {
	const struct type *type;
	struct place place;
	uint8_t first_bit, bits; /* of a bit-field */
	/* For a text pointer: what limits its length, and whether zero bytes are shown. */
	const struct value *length, *factor;
	bool is_buffer;
};

/* The first three are for the caller to set, and the rest begins as zero. */
struct side {
	struct pool *pool;
	unsigned string_limit;
	uint32_t spoiled; /* registers that have been written by the time of the hook */

	const char *caveat; /* the first that arose */
	bool is_inferred; /* some place is not one that the user named */
	uint32_t registers; /* that such places depend on */
	VECTOR(struct ftr_capture) captures;
	size_t captured;
	VECTOR(struct part) parts;
	byte_buffer punctuation; /* for the next part */
	size_t scalars; /* in this value so far */
	struct shown_value_list list;
};

void side_add(struct side *side, const struct value *value);
void side_add_text(struct side *side, const char *text);
void side_note(struct side *side, const char *caveat);

/* Shows the last value only if the flags have all the bits of either set. */
void side_make_optional(struct side *side, const struct value *flags, const uint64_t bits[2]);

/* Moves the results to the pool, and frees the rest. */
void side_finish(struct side *side, struct capture_list *captures, struct shown_value_list *list);
