/* The registers of x86-64. */
#include "values/x86_64.h"

enum {
	REGISTER_RCX = 1,
	REGISTER_RSI = 6,
	REGISTER_RDI,
	REGISTER_R8,
	REGISTER_R9,
};

/* Compilers leave the arguments where they are for mcount, with few exceptions. */
static void read_prologue(struct prologue *prologue, struct decoder *decoder, struct code code,
			  const struct hook_use *use)
{
	for (struct instruction instruction; decode_next(decoder, &code, &instruction);) {
		if (instruction.kind != INSTRUCTION_CALL)
			prologue->spoiled |= instruction.writes;
		else if (calls_hook(&instruction, use))
			return;
		else
			break;
	}
	prologue->spoiled = UINT64_MAX;
}

const struct abi abi_x86_64 = {
	.integers = { REGISTER_RDI, REGISTER_RSI, REGISTER_RDX, REGISTER_RCX, REGISTER_R8, REGISTER_R9 },
	.integer_count = 6,
	.result_address = REGISTER_RDI,
	.long_double_result = FTR_SOURCE_X87,
	.second_result = REGISTER_RDX,
	.extends_small_integers = true,
	.bit_precise_alignment = WORD_SIZE,
	.long_double_bits = 80,
	.copies_large_structs = true,
	.place_result = x86_64_place_result,
	.place_parameter = x86_64_place_parameter,
	.names = { "rax", "rcx", "rdx", [REGISTER_RSI] = "rsi", "rdi", "r8", "r9", "r10", "r11" },
	.vector_name = "xmm",
	.bad_place = "the places are rdi, rsi, rdx, rcx, r8 to r11, rax, xmm0 to xmm7 and stack+N",
	.bad_float = "a float has 32, 64 or 80 bits",
	.dwarf_integers = { 5, 4, 1, 2, 8, 9 },
	.dwarf_first_vector = 17,
	.above_entry_stack_pointer = WORD_SIZE,
	.above_frame_pointer = 2 * WORD_SIZE,
	.no_prologue = {
		.caveat = "the prologue changes an argument's register before it calls mcount; build with -pg -mfentry",
		.stack_source = FTR_SOURCE_RETURN_SLOT,
		.stack_offset = WORD_SIZE,
	},
	.read_prologue = read_prologue,
};
