/*
 * What x86-64 instructions do to control flow and to registers, for whole programs at a time.
 * capstone is asked once for each shape: an instruction without its displacement and immediate.
 */
#pragma once

#include "base/map.h"
#include "symbols/binary.h"

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_NOP,
	INSTRUCTION_ENDBR,
	INSTRUCTION_PUSH,
	INSTRUCTION_POP,
	INSTRUCTION_LOAD, /* mov of 64 bits from memory to a register */
	INSTRUCTION_ADDRESS, /* lea */
	INSTRUCTION_CONSTANT, /* mov of an immediate */
	INSTRUCTION_NULL_TEST, /* test of a register with itself */
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH, /* on a condition code */
	INSTRUCTION_ODD_BRANCH, /* loop, jrcxz, xbegin */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP, /* int3, ud2, hlt, and far transfers */
};

/* General registers go by their numbers in the encoding. */
enum {
	REGISTER_RAX = 0,
	REGISTER_RDX = 2,
	REGISTER_RSP = 4,
	REGISTER_RBP = 5,
	REGISTER_NONE = 16,
};

#define ARGUMENT_REGISTERS 0x03c6
#define CALLEE_SAVED_REGISTERS 0xf038

struct instruction {
	uint64_t address;
	const uint8_t *bytes;
	uint8_t size;
	uint8_t kind;
	uint8_t modrm_at; /* 0 if it has none; a RIP-relative displacement follows it */
	uint8_t operand; /* the register that is its first operand */
	uint8_t base; /* of its memory operand */
	bool indexed;
	uint16_t uses, overwrites; /* a bit for each general register */
	uint32_t reads, writes; /* surely, and possibly; xmm0 to xmm15 follow the general ones */
	int32_t displacement;
	uint64_t memory; /* the address that a RIP-relative operand names, or 0 */
	uint64_t target; /* of a direct call, jump or branch; or 0 */
	uint64_t constant; /* an immediate of four bytes or more; or 0 */
};

struct shape;

/* All zero is ready. For one thread. */
struct decoder {
	struct map shape_numbers;
	VECTOR(struct shape) shapes;
	uint8_t *shortest; /* the length of any known shape, by its first two bytes */
	size_t capstone;
	struct cs_insn *scratch;
};

void decoder_deinit(struct decoder *decoder);

/* Code that is yet to be decoded. */
struct code {
	uint64_t address;
	struct cursor bytes;
};

/* Up to size bytes: as many as the file has. */
struct code code_at(const struct binary *binary, uint64_t address, uint64_t size);

/* False, with the code as it was, at its end or at an instruction that is not surely understood. */
bool decode_next(struct decoder *decoder, struct code *code, struct instruction *instruction);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->size;
}

static inline bool instruction_falls_through(const struct instruction *instruction)
{
	return instruction->kind != INSTRUCTION_JUMP && instruction->kind != INSTRUCTION_RETURN &&
	       instruction->kind != INSTRUCTION_TRAP;
}
