/*
 * All that values need to know of a CPU and its calling convention. Only the ABI of this machine
 * is ever used, since values become text while the program runs.
 */
#pragma once

#include "symbols/coverage.h"
#include "values/prologue.h"
#include "values/signature.h"

/* The names are for messages. */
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
	/* These are an enum ftr_source each. The result is in source 0 on either CPU. */
	uint8_t integers[8], integer_count;
	uint8_t result_address; /* where the caller says that a large result is to go */
	uint8_t long_double_result;
	uint8_t second_result; /* for the upper half of a result in two general registers */

	unsigned long_double_bits;
	bool copies_large_structs; /* to the stack arguments, instead of passing their addresses */
	bool extends_small_integers; /* clang does, to 32 bits, when it passes or returns them */
	unsigned bit_precise_alignment; /* the most that a _BitInt has */

	/* False if the places of later parameters cannot be told. */
	bool (*place_result)(struct signature *signature, struct dialect dialect);
	bool (*place_parameter)(struct parameter *parameter, struct argument_counts *counts,
				struct dialect dialect);

	/* What specs may name: general registers by source, and the prefix of the vector ones. */
	const char *names[16], *vector_name;
	const char *bad_place, *bad_float; /* complaints about specs */

	uint8_t dwarf_integers[8], dwarf_first_vector; /* its numbers for those registers */

	/* How far the stack arguments lie above these; for the frame pointer, 0 if that varies. */
	unsigned above_entry_stack_pointer, above_frame_pointer;

	/* What a hook finds if it is the first thing that a function runs. */
	struct prologue no_prologue;

	/* Goes on from no_prologue, up to the function's call of mcount or __fentry__. */
	void (*read_prologue)(struct prologue *prologue, struct decoder *decoder, struct code code,
			      const struct hook_use *use);
};

extern const struct abi abi_x86_64, abi_aarch64;

/* Whether a call is that of the hook. The large code model calls it through a register. */
static inline bool calls_hook(const struct instruction *call, const struct hook_use *use)
{
	return call->address == use->call.address || (!use->call.size && !call->target);
}
