/*
 * All that capturing values needs to know of a CPU and its calling convention. Only this machine's
 * ABI is ever used, since values are turned into text while the program runs.
 */
#pragma once

#include "symbols/coverage.h"
#include "values/abi/prologue.h"
#include "values/abi/signature.h"

/* The names of registers are for messages. */
#if defined(__x86_64__)
#define ABI abi_x86_64
#define FIRST_ARGUMENT_NAME "rdi"
#define RESULT_NAME "rax"
#elif defined(__aarch64__)
#define ABI abi_aarch64
#define FIRST_ARGUMENT_NAME "x0"
#define RESULT_NAME "x0"
#endif

struct abi {
	/*
	 * Each register here is an enum ftr_source. On both CPUs an integer result is in source 0.
	 */
	uint8_t integers[8], integer_count;
	uint8_t result_address; /* holds the address at which the caller wants a large result */
	uint8_t long_double_result;
	uint8_t second_result; /* for the upper half of a result in two general registers */

	unsigned long_double_bits;
	/* It copies them to the stack, instead of passing their addresses. */
	bool copies_large_structs;
	/* Clang extends them to 32 bits when it passes or returns them. */
	bool extends_small_integers;
	unsigned bit_precise_alignment; /* the greatest alignment of a _BitInt */

	/* These return false if the places of later parameters cannot be known. */
	bool (*place_result)(struct signature *signature, struct dialect dialect);
	bool (*place_parameter)(struct parameter *parameter, struct argument_counts *counts,
				struct dialect dialect);

	/*
	 * The names that specs may use: general registers by source, and the prefix of the vector
	 * registers.
	 */
	const char *names[16], *vector_name;
	const char *bad_place, *bad_float; /* error messages for specs */

	/* DWARF's numbers for the argument registers. */
	uint8_t dwarf_integers[8], dwarf_first_vector;

	/*
	 * How far the stack arguments lie above these two pointers. The second is 0 if that varies.
	 */
	unsigned above_entry_stack_pointer, above_frame_pointer;

	/* What a hook finds if it is the first thing that a function runs. */
	struct prologue no_prologue;

	/*
	 * Updates a copy of no_prologue with the code up to the function's call of mcount or
	 * __fentry__.
	 */
	void (*read_prologue)(struct prologue *prologue, struct decoder *decoder, struct code code,
			      const struct hook_use *use);
};

extern const struct abi abi_x86_64, abi_aarch64;

/* The read_prologue of abi_aarch64, which has a file of its own. */
void aarch64_read_prologue(struct prologue *prologue, struct decoder *decoder, struct code code,
			   const struct hook_use *use);

/*
 * Whether a call instruction calls the hook. The large code model calls the hook through a
 * register.
 */
static inline bool calls_hook(const struct instruction *call, const struct hook_use *use)
{
	return call->address == use->call.address || (!use->call.size && !call->target);
}
