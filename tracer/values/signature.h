/* A function's parameters and result: their types, and where they are. */
#pragma once

#include "base/memory.h"
#include "values/value.h"

#define VECTOR_REGISTERS 8

/* How far the arguments so far have got. */
struct argument_counts {
	unsigned integers, floats; /* as argN and fpargN count them */
	unsigned integer_registers, vector_registers;
	uint32_t stack;
	bool is_miscounted; /* clang's front end believes in a register that is taken */
};

struct parameter {
	struct value value;
	bool is_indirect; /* what is passed is its address */
	bool is_hidden; /* the compiler has added it, and it is shown as a part of another */
	bool is_unused; /* it has a place, but what is passed there is not known */
	struct argument_counts before, after;
};

/* All zero is a function of which nothing is known. */
struct signature {
	bool is_known, is_variadic;
	VECTOR(struct parameter) parameters;
	struct value result;
	bool result_is_indirect;
	unsigned lacking; /* general registers before the first parameter, for one that DWARF lacks
			   */
	size_t counted; /* the parameters whose counts are known */
	struct argument_counts end;
	const char *uncounted; /* the caveat if arguments beyond those cannot be found */
	bool doubts_result;
	/* The last parameter is there only if the one before has either set of bits. */
	const uint64_t *last_needs;
};

static inline void signature_deinit(struct signature *signature)
{
	vector_deinit(&signature->parameters);
}

/* The compiler, as far as it departs from the ABI. */
struct dialect {
	unsigned llvm; /* its major version, or 0 for gcc */
	unsigned rust; /* the minor version of rustc if the function has Rust's convention, or 0 */
};

#define STANDARD_DIALECT ((struct dialect){ 0 })

/* Gives the parameters and the result their places by this machine's ABI, or anew. */
void signature_lay_out(struct signature *signature, struct dialect dialect);

/* Where one more argument would be, after those counted. */
struct place next_scalar_place(struct argument_counts *counts, enum type_kind kind, unsigned size);

/* The rest is for each ABI's rules. */
struct place next_stack_place(struct argument_counts *counts, uint32_t size, uint32_t alignment);
void place_by_address(struct parameter *parameter, struct argument_counts *counts);
bool type_is_unclassified(const struct type *type);

extern const char unclassified_caveat[], unused_caveat[];
