/* A function's parameters and result: their types, and where they are. */
#pragma once

#include "values/side.h"

#define INTEGER_REGISTERS 6
#define VECTOR_REGISTERS 8

/* How far the arguments so far have got. */
struct argument_counts {
	unsigned integers, floats; /* as argN and fpargN count them */
	unsigned integer_registers, vector_registers;
	uint32_t stack;
};

struct parameter {
	struct value value;
	bool is_indirect; /* what is passed is its address */
	struct argument_counts before, after;
};

/* All zero is a function of which nothing is known. */
struct signature {
	bool is_known, is_variadic;
	VECTOR(struct parameter) parameters;
	struct value result;
	bool result_is_indirect;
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

enum abi_dialect {
	ABI_STANDARD,
	ABI_OLD_LLVM, /* before version 18 it misplaced an __int128 that registers had no room for
		       */
	ABI_RUST, /* agrees on scalars, and on little else */
};

/* Gives the parameters and the result their places by the System V x86-64 ABI. */
void signature_lay_out(struct signature *signature, enum abi_dialect dialect);

/* Where one more argument would be, after those counted. */
struct place next_integer_place(struct argument_counts *counts);
struct place next_float_place(struct argument_counts *counts, unsigned size);
