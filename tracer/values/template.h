/*
 * A template says how captured bytes, the payload, become text. Types are flattened into a list of
 * parts beforehand, so formatting a call costs one pass over that list.
 */
#pragma once

#include "values/types/type.h"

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

enum part_kind {
	PART_NOTHING,
	/*
	 * These three are branches: they show nothing themselves, and may skip the parts that
	 * follow.
	 */
	PART_SKIP,
	PART_IF_READ, /* skips if the operand was not read, and shows "?" or its address instead */
	PART_IF_EQUAL, /* skips unless the first operand equals the second, a constant */

	PART_UNKNOWN,
	PART_WORD,
	PART_INTEGER,
	PART_HEX,
	PART_OCTAL,
	PART_CHAR,
	PART_BOOL,
	PART_ENUM,
	PART_POINTER, /* the second operand is the ftr_file_page, if there is one */
	PART_CODE, /* the second operand is the ftr_address */
	PART_DISTANCE, /* the second operand is the end, and the factor is the unit */
	PART_BIT_DISTANCE, /* the second operand is the end, and the factor is the bits beyond it */
	PART_WIDE_INTEGER, /* here and in the next two, the second operand is the upper half */
	PART_SHORT_TEXT,
	PART_LONG_DOUBLE,
	PART_FLOAT,
	PART_TEXT, /* the second operand, if there is one, limits the length */
	PART_BYTES, /* the second operand is the length */
	PART_TYPE_NAME, /* the text is a mangled name */
};

/* One scalar, with the punctuation that comes before it. */
struct part {
	const char *before; /* or NULL */
	uint8_t kind;
	bool ends_value;
	bool is_signed; /* a float then shows a plus sign too */
	bool shows_address; /* show the address of memory that could not be read */
	bool null_is_empty; /* a null pointer with a length of 0 is the empty text */
	uint8_t first_bit, bits; /* for text, these select the bits of its length */
	uint8_t min_bits; /* if the width is in doubt, the number must fit in so many bits */
	uint32_t skipped;
	struct operand first, second;
	struct operand factor; /* what a length is multiplied by */
	const struct constants *constants;
};

struct value_template {
	const struct part *parts;
	size_t value_count, shown_count; /* the rest are only operands of conditions */
	/*
	 * The last of those that are shown is left out unless this operand has all the bits of one
	 * of the two sets.
	 */
	struct operand condition;
	uint64_t condition_bits[2];
};

struct value_templates {
	struct value_template entry, exit;
	unsigned string_limit;
	uint64_t result_registers;
};
