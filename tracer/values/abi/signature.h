/* A function's parameters and result: their types, and where they are. */
#pragma once

#include "base/memory.h"
#include "values/abi/caveats.h"
#include "values/types/value.h"

#define VECTOR_REGISTERS 8

/* What the arguments so far have used up. */
struct argument_counts {
	unsigned integers, floats; /* as argN and fpargN count them */
	unsigned integer_registers, vector_registers;
	uint32_t stack;
	bool is_miscounted; /* clang's front end takes a register to be free that is not */
};

struct parameter {
	struct value value;
	bool is_indirect; /* the value's address is passed instead */
	/* The compiler has added it, and it is shown as part of another parameter. */
	bool is_hidden;
	bool is_unused; /* it has a place, but what is passed there is not known */
	struct argument_counts before, after;
};

/* All zero describes a function of which nothing is known. */
struct signature {
	bool is_known, is_variadic;
	VECTOR(struct parameter) parameters;
	struct value result;
	bool result_is_indirect;
	/*
	 * General registers that come before the first parameter, and hold one that DWARF does not
	 * list.
	 */
	unsigned unlisted_registers;
	size_t counted; /* how many parameters have known counts */
	struct argument_counts end;
	const char *uncounted; /* the caveat for later arguments, if they cannot be found */
	bool doubts_result;
	/*
	 * If not NULL, the last parameter exists only if the one before it has either of two sets
	 * of bits.
	 */
	const uint64_t *last_needs;
};

static inline void signature_deinit(struct signature *signature)
{
	vector_deinit(&signature->parameters);
}

/* The compiler, as far as it departs from the ABI. */
struct dialect {
	unsigned llvm; /* LLVM's major version, or 0 for gcc */
	unsigned rust; /* the minor version of rustc if the function has Rust's convention, or 0 */
};

#define STANDARD_DIALECT ((struct dialect){ 0 })

/*
 * Gives the parameters and the result their places by this machine's ABI, replacing any earlier
 * layout.
 */
void signature_lay_out(struct signature *signature, struct dialect dialect);

/* The place of one more scalar argument, which is added to the counts. */
struct place next_scalar_place(struct argument_counts *counts, enum type_kind kind, unsigned size);

/* The remaining functions are for the ABIs' own rules. */
struct place next_stack_place(struct argument_counts *counts, uint32_t size, uint32_t alignment);
void place_by_address(struct parameter *parameter, struct argument_counts *counts);
bool type_is_unclassified(const struct type *type);
