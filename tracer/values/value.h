/* Something to show: its type, and where it is. */
#pragma once

#include "values/place.h"
#include "values/type.h"

struct value {
	const struct type *type;
	struct place place;
	uint8_t first_bit, bits; /* of a bit-field */
	const struct type *member; /* if it is made of these, and each has a register */
	/* For a text pointer: what limits its length, and whether zero bytes are shown. */
	const struct value *length, *factor;
	bool is_buffer;
	const struct value *presence; /* a flag that says whether it was passed at all; or NULL */
	/* If only some of what its register points to is sure to have been stored, a bit for each
	 * byte. */
	bool is_partly_stored;
	uint64_t stored;
};

static inline struct value value_field(const struct value *value, const struct field *field)
{
	return (struct value){ .type = field->type,
			       .place = place_plus(value->place, field->offset),
			       .first_bit = field->first_bit,
			       .bits = field->bits };
}

static inline struct value unknown_value(const char *caveat)
{
	static const struct type word = SCALAR_TYPE(TYPE_WORD, WORD_SIZE);

	return (struct value){ .type = &word, .place = place_unknown(caveat) };
}
