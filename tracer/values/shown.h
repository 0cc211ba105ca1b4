/* How a payload becomes text. Types are flattened beforehand, so a call costs one pass of a list.
 */
#pragma once

#include "values/type.h"

#define MAX_VALUES 128

enum operand_kind {
	OPERAND_NONE,
	OPERAND_CONSTANT,
	OPERAND_PLAIN,
	OPERAND_MEMORY, /* after a struct ftr_memory, which says whether it could be read */
};

struct operand {
	uint8_t kind;
	uint8_t steps;
	uint16_t capture; /* where that begins in the payload */
	uint16_t offset, size; /* among its bytes */
	uint64_t constant;
};

enum look {
	LOOK_NOTHING,
	/* These three show nothing themselves, and may skip the parts that follow. */
	LOOK_SKIP,
	LOOK_IF_READ, /* if the operand was not, "?" or its address is shown instead of those */
	LOOK_IF_EQUAL, /* the second operand is a constant */

	LOOK_UNKNOWN,
	LOOK_WORD,
	LOOK_INTEGER,
	LOOK_HEX,
	LOOK_OCTAL,
	LOOK_CHAR,
	LOOK_BOOL,
	LOOK_ENUM,
	LOOK_POINTER, /* the second operand is the ftr_file_page, if there is one */
	LOOK_CODE, /* it is the ftr_address */
	LOOK_DISTANCE, /* it is the end, and the factor is the unit */
	LOOK_BIT_DISTANCE, /* it is the end, and the factor is the bits beyond that */
	LOOK_WIDE_INTEGER, /* it is the upper half, here and in the next two */
	LOOK_SHORT_TEXT,
	LOOK_LONG_DOUBLE,
	LOOK_FLOAT,
	LOOK_TEXT, /* it is the greatest length, if there is one */
	LOOK_BYTES, /* it is the length */
	LOOK_TYPE_NAME, /* mangled */
};

/* One scalar, after the punctuation that leads to it. */
struct part {
	const char *before; /* or NULL */
	uint8_t look;
	bool ends_value;
	bool is_signed; /* a float then shows a plus sign too */
	bool shows_address; /* of memory that is out of reach */
	bool null_is_empty; /* as the text of a length of 0 */
	uint8_t first_bit, bits; /* for text, of its length */
	uint8_t least_bits; /* if the width is in doubt, the number must fit in these */
	uint32_t skipped;
	struct operand first, second;
	struct operand factor; /* of a length */
	const struct constants *constants;
};

struct shown_value_list {
	const struct part *parts;
	size_t value_count;
	/* The last value is left out unless this has all the bits of one of the two. */
	struct operand condition;
	uint64_t condition_bits[2];
};

struct shown_values {
	struct shown_value_list entry, exit;
	unsigned string_limit;
	uint64_t result_registers;
};
