/* The registers of Arm64. */
#include "values/aarch64.h"

const struct abi abi_aarch64 = {
	.integers = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.integer_count = 8,
	.result_address = 8,
	.long_double_result = FTR_SOURCE_VECTOR,
	.second_result = 1,
	.bit_precise_alignment = 2 * WORD_SIZE,
	.long_double_bits = 128,
	.place_result = aarch64_place_result,
	.place_parameter = aarch64_place_parameter,
	.names = { "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8" },
	.vector_name = "v",
	.bad_place = "the places are x0 to x8, v0 to v7 and stack+N",
	.bad_float = "a float has 32, 64 or 128 bits",
	.dwarf_integers = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.dwarf_first_vector = 64,
	.no_prologue = {
		.is_exact = true,
		.caveat = "the function keeps no copy of an argument when it calls _mcount; build without -pg, and record with -P",
		.stack_source = REGISTER_SP,
	},
	.read_prologue = aarch64_read_prologue,
};
