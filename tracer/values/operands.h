/*
 * Chooses what the runtime copies at a function's entry or at its return. An operand says where one
 * scalar lies in the bytes that are copied.
 */
#pragma once

#include "values/abi/prologue.h"
#include "values/template.h"

/* The caller sets the prologue, and leaves the rest zero. */
struct operands {
	const struct prologue *prologue;
	VECTOR(struct ftr_capture) captures;
	size_t captured; /* in bytes */
	const char *caveat; /* the first caveat that arose */
	bool is_inferred; /* some place is not one that the user named */
	uint64_t registers; /* the registers that such inferred places depend on */
};

static inline void operands_note(struct operands *operands, const char *caveat)
{
	operands->caveat = operands->caveat ?: caveat;
}

/* The operand's kind is OPERAND_NONE if the bytes cannot be had. The flags are a capture's. */
struct operand operand_at(struct operands *operands, struct place place, unsigned size,
			  uint8_t flags);

/*
 * Like operand_at, for bytes in memory that need a header of their own to say how many were read.
 */
struct operand operand_for_text(struct operands *operands, struct place place, unsigned size,
				uint8_t flags);
