/* The parts of Arm64's patcher, which patcher.h describes, and the instructions that they write. */
#pragma once

#include "patch/slots.h"
#include "symbols/aarch64.h"

#define A64_B 0x14000000U
#define A64_BL 0x94000000U
#define A64_BRANCH_OFFSET 0x03ffffffU
#define A64_BR(address) (0xd61f0000U | (address) << 5)
/* These load 64 bits: from an offset to the instruction, and from the address in a register. */
#define A64_LDR_LITERAL(to, offset) (0x58000000U | (offset) / A64_SIZE << 5 | (to))
#define A64_LDR(to, base) (0xf9400000U | (base) << 5 | (to))

static inline uint32_t a64_branch(uint32_t opcode, uint64_t from, uint64_t to)
{
	return opcode | ((to - from) / A64_SIZE & A64_BRANCH_OFFSET);
}

/*
 * Appends two instructions that load a cell. They rely on the trampoline area's beginning on a
 * page.
 */
void aarch64_put_cell_load(struct plan_builder *builder, unsigned to, uint32_t cell);

/* Replaces an instruction of the file by a b or a bl to this offset in the trampoline area. */
void aarch64_branch_to_area(struct plan_builder *builder, const struct instruction *instruction,
			    uint32_t opcode, size_t entry);

bool aarch64_may_jump_to(const struct function_code *function, uint64_t address);
void aarch64_add_trampolines(struct plan_builder *builder, const struct moved_code *prologues,
			     size_t count);
void aarch64_redirect_calls(struct slot_search *search, const struct load *load);
