#include "patch/aarch64.h"

#include <assert.h>

#include "patch/uses.h"

#define PAGE_BITS 12
#define ADRP 0x90000000U

void aarch64_put_cell_load(struct plan_builder *builder, unsigned to, uint32_t cell)
{
	uint32_t pages = (cell >> PAGE_BITS) - (uint32_t)(builder->area.count >> PAGE_BITS);
	uint32_t within = cell & ((1U << PAGE_BITS) - 1);

	assert(cell % sizeof(uint64_t) == 0);
	put_long(&builder->area, ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | to);
	put_long(&builder->area, A64_LDR(to, to) | within / sizeof(uint64_t) << 10);
}

void aarch64_branch_to_area(struct plan_builder *builder, const struct instruction *instruction,
			    uint32_t opcode, size_t entry)
{
	uint32_t branch = a64_branch(opcode, instruction->address, entry);

	plan_add_edit(builder, instruction->address, instruction->bytes, (const uint8_t *)&branch,
		      A64_SIZE, true);
}

/* Instructions cannot overlap, so decoding goes on after the one that was not understood. */
static void guess_jumps(struct code code, address_list *targets)
{
	while (cursor_left(&code.bytes)) {
		struct instruction instruction;

		if (aarch64_decode(NULL, &code, &instruction))
			vector_push(targets, instruction.target ?: instruction.memory);
		else
			code_skip(&code, 1);
	}
}

static bool only_saves_or_returns(const struct instruction *use)
{
	return use->kind == INSTRUCTION_RETURN ||
	       (use->base == REGISTER_SP &&
		(use->kind == INSTRUCTION_PUSH || use->kind == INSTRUCTION_STORE));
}

/* Whether it loads the second word of the frame record, other than back into the link register. */
static bool loads_saved_address(const struct function_code *function,
				const struct instruction *load)
{
	if (load->kind != INSTRUCTION_LOAD || load->base != REGISTER_FP ||
	    load->displacement != 8 || load->operand == REGISTER_LR)
		return false;

	struct frame_rule rule = frame_rule_at(function->binary, load->address);

	/* gcc's rules go by the stack pointer, so they do not tell what x29 is used for. */
	return rule.base != REGISTER_FP || rule.offset == 8;
}

static bool reads_return_address(const struct function_code *function, address_list *exits)
{
	AUTO_FREE instruction_list uses = uses_from(function, function->start, REGISTER_LR);
	struct code code = function_code_from(function, function->start);

	vector_each(use, &uses)
		if (!only_saves_or_returns(use))
			return true;
	for (struct instruction instruction; decode_next(function->decoder, &code, &instruction);) {
		if (instruction.kind == INSTRUCTION_STRIP ||
		    loads_saved_address(function, &instruction))
			return true;
		if (instruction.kind != INSTRUCTION_CALL && instruction.target &&
		    instruction.target - function->start >= function->size)
			vector_push(exits, instruction.target);
	}
	return false;
}

static bool is_movable(const struct instruction *instruction)
{
	switch (instruction->kind) {
	case INSTRUCTION_SPECIAL:
	case INSTRUCTION_ENDBR: /* jumps must find it where it is */
	case INSTRUCTION_CALL:
	case INSTRUCTION_BRANCH: /* the hook changes the flags */
		return false;
	default:
		/*
		 * The only free register for a literal's address is the one that the load writes.
		 */
		return (!instruction->memory && instruction->kind != INSTRUCTION_PAGE) ||
		       instruction->operand < REGISTER_SP;
	}
}

static bool remove_call(struct plan_builder *builder, const struct instruction *call)
{
	plan_add_edit(builder, call->address, call->bytes,
		      (const uint8_t *)&(uint32_t){ A64_HINT(HINT_NOP) }, A64_SIZE, false);
	return true;
}

const struct patcher aarch64_patcher = {
	.patch_size = A64_SIZE,
	.needs_unwind_rules = true,
	.scratch = 1U << REGISTER_IP0 | 1U << REGISTER_IP1,
	.decode_notable = decode_next,
	.guess_jumps = guess_jumps,
	.may_jump_to = aarch64_may_jump_to,
	.reads_return_address = reads_return_address,
	.is_movable = is_movable,
	.add_trampolines = aarch64_add_trampolines,
	.remove_call = remove_call,
	.redirect_calls = aarch64_redirect_calls,
};
