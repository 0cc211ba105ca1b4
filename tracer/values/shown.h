/*
 * A template says how captured bytes, the payload, become text. Types are flattened into a list of
 * parts beforehand, so formatting a call costs one pass over that list.
 */
#pragma once

#include "values/type.h"

#define MAX_VALUES 128

enum operand_kind {
	OPERAND_NONE,
	OPERAND_CONSTANT,
	OPERAND_PLAIN,
	/* The bytes follow a struct ftr_memory, which says whether they were read. */
	OPERAND_MEMORY,
};

struct operand {
	uint8_t kind;
	uint8_t steps;
	uint16_t capture; /* where the capture's bytes begin in the payload */
	uint16_t offset, size; /* of the scalar, among the capture's bytes */
	uint64_t constant;
};

enum look {
	LOOK_NOTHING,
	/*
	 * These three are branches: they show nothing themselves, and may skip the parts that
	 * follow.
	 */
	LOOK_SKIP,
	LOOK_IF_READ, /* skips if the operand was not read, and shows "?" or its address instead */
	LOOK_IF_EQUAL, /* skips unless the first operand equals the second, a constant */

	LOOK_UNKNOWN,
	LOOK_WORD,
	LOOK_INTEGER,
	LOOK_HEX,
	LOOK_OCTAL,
	LOOK_CHAR,
	LOOK_BOOL,
	LOOK_ENUM,
	LOOK_POINTER, /* the second operand is the ftr_file_page, if there is one */
	LOOK_CODE, /* the second operand is the ftr_address */
	LOOK_DISTANCE, /* the second operand is the end, and the factor is the unit */
	LOOK_BIT_DISTANCE, /* the second operand is the end, and the factor is the bits beyond it */
	LOOK_WIDE_INTEGER, /* here and in the next two, the second operand is the upper half */
	LOOK_SHORT_TEXT,
	LOOK_LONG_DOUBLE,
	LOOK_FLOAT,
	LOOK_TEXT, /* the second operand, if there is one, limits the length */
	LOOK_BYTES, /* the second operand is the length */
	LOOK_TYPE_NAME, /* the text is a mangled name */
};

/* One scalar, with the punctuation that comes before it. */
struct part {
	const char *before; /* or NULL */
	uint8_t look;
	bool ends_value;
	bool is_signed; /* a float then shows a plus sign too */
	bool shows_address; /* show the address of memory that could not be read */
	bool null_is_empty; /* a null pointer with a length of 0 is the empty text */
	uint8_t first_bit, bits; /* for text, these select the bits of its length */
	uint8_t least_bits; /* if the width is in doubt, the number must fit in so many bits */
	uint32_t skipped;
	struct operand first, second;
	struct operand factor; /* what a length is multiplied by */
	const struct constants *constants;
};

struct shown_value_list {
	const struct part *parts;
	size_t value_count;
	/*
	 * The last value is left out unless this operand has all the bits of one of the two sets.
	 */
	struct operand condition;
	uint64_t condition_bits[2];
};

struct shown_values {
	struct shown_value_list entry, exit;
	unsigned string_limit;
	uint64_t result_registers;
};
