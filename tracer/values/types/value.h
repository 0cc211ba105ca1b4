/* A value to show: its type, and where it is. */
#pragma once

#include "values/types/place.h"
#include "values/types/type.h"

struct value {
	const struct type *type;
	struct place place;
	uint8_t first_bit, bits; /* of a bit-field */
	const struct type *member; /* set if the value is made of these, each in a register */
	/* For a text pointer: what limits its length, and whether zero bytes are shown. */
	const struct value *length, *factor;
	bool is_buffer;
	/* A flag that says whether the value was passed at all; or NULL. */
	const struct value *presence;
	/*
	 * If only part of what the value points to is sure to have been stored, stored has a bit
	 * for each byte of that part.
	 */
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
