/*
 * What planning needs to know of each CPU, beyond symbols/machine.h.
 *
 * A patch is a jump to a trampoline, which calls the hook, runs the moved instructions and jumps
 * back. A sled is a prologue with nothing to move. The jump has five bytes and reaches 2 GB on
 * x86-64, and is one b that reaches 128 MB on Arm64. A signal may land in a trampoline and its
 * handler may unwind, so trampolines have unwind rules that lead back to the original instruction.
 */
#pragma once

#include "patch/plan_builder.h"
#include "symbols/symtab.h"

#define MAX_PATCH_SIZE 5

/*
 * The instructions that a patch overwrites. Any bytes between the last of them and the patch's end
 * are never run.
 */
struct moved_code {
	struct instruction instructions[MAX_PATCH_SIZE];
	size_t count;
	bool is_signed; /* the instruction before them has signed the return address */
};

/* One of a file's functions. */
struct function_code {
	const struct binary *binary;
	struct decoder *decoder;
	uint64_t start, size;
};

static inline struct code function_code_from(const struct function_code *function, uint64_t address)
{
	return code_at(function->binary, address, function->start + function->size - address);
}

struct slot_search;

struct patcher {
	size_t patch_size;
	/* Code with none is assembly, which may keep values in scratch registers. */
	bool needs_unwind_rules;
	uint32_t scratch; /* the general registers that a patch changes, at entry and at return */

	/*
	 * Like decode_next, but may pass over instructions that neither lead anywhere, nor name an
	 * address, nor use a scratch register.
	 */
	bool (*decode_notable)(struct decoder *decoder, struct code *code,
			       struct instruction *instruction);
	/* Appends every address that undecodable code may jump to. */
	void (*guess_jumps)(struct code code, address_list *targets);
	/*
	 * This is asked of a function that jumps through a register, and takes the address of a
	 * label.
	 */
	bool (*may_jump_to)(const struct function_code *function, uint64_t address);
	/* This also appends the targets of the function's jumps out of itself. */
	bool (*reads_return_address)(const struct function_code *function, address_list *exits);

	bool (*is_movable)(const struct instruction *instruction);
	/* A trampoline calls the hook, runs what its patch has overwritten, and jumps back. */
	void (*add_trampolines)(struct plan_builder *builder, const struct moved_code *prologues,
				size_t count);
	/* Returns false if this call cannot be made to do nothing. */
	bool (*remove_call)(struct plan_builder *builder, const struct instruction *call);

	/* Sends the calls that this segment makes through the search's slots to their cells. */
	void (*redirect_calls)(struct slot_search *search, const struct load *load);
};

extern const struct patcher x86_64_patcher, aarch64_patcher;

static inline bool has_patcher(const struct binary *binary)
{
	return binary->machine == &x86_64_machine || binary->machine == &aarch64_machine;
}

/* The file must have a patcher. */
static inline const struct patcher *patcher_of(const struct binary *binary)
{
	return binary->machine == &aarch64_machine ? &aarch64_patcher : &x86_64_patcher;
}
