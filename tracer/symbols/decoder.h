/* Decodes what instructions do to control flow and to registers, fast enough for whole programs. */
#pragma once

#include "base/map.h"
#include "symbols/binary.h"

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_SPECIAL, /* it falls through, but may depend on where or when it runs */
	INSTRUCTION_NOP,
	INSTRUCTION_ENDBR, /* or bti: where an indirect jump may land */
	INSTRUCTION_SIGN, /* signs the return address; an indirect jump may land here too */
	INSTRUCTION_STRIP, /* strips that signature */
	INSTRUCTION_PUSH,
	INSTRUCTION_POP,
	INSTRUCTION_LOAD, /* of 64 bits from memory to a general register */
	INSTRUCTION_STORE, /* Arm64 only */
	INSTRUCTION_COPY, /* of one general register to another; Arm64 only */
	INSTRUCTION_ADDRESS, /* lea; adr, and an add that completes an adrp */
	INSTRUCTION_PAGE, /* adrp, whose result is the constant */
	INSTRUCTION_CONSTANT, /* mov of an immediate */
	INSTRUCTION_NULL_TEST, /* test of a register with itself */
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH, /* on a condition code */
	INSTRUCTION_ODD_BRANCH, /* on anything else: loop, jrcxz, xbegin; cbz, tbz */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP, /* int3, ud2, hlt, and far transfers; brk, udf */
};

/* General registers go by their numbers in the encoding. */
#define REGISTER_NONE 32
#define FIRST_VECTOR_BIT 32

struct instruction {
	uint64_t address;
	const uint8_t *bytes;
	uint8_t size;
	uint8_t kind;
	/* The ModRM byte's offset, or 0; a RIP-relative displacement follows it. */
	uint8_t modrm_at;
	uint8_t operand; /* the register that is its first operand */
	uint8_t base; /* the base register of its memory operand */
	bool indexed;
	/*
	 * The general registers that it may use, and that it surely overwrites, with a bit for
	 * each.
	 */
	uint32_t uses, overwrites;
	/*
	 * The registers that it surely reads, and that it may write. The upper 32 bits are the
	 * vector registers.
	 */
	uint64_t reads, writes;
	int32_t displacement;
	uint64_t memory; /* the address that it names relative to itself, or 0 */
	uint64_t target; /* of a direct call, jump or branch; or 0 */
	/* An immediate of four bytes or more, or its base register's value; or 0. */
	uint64_t constant;
};

typedef VECTOR(uint64_t) address_list;

struct shape;

/* A cache of x86-64's encodings. All zero is ready to use. A decoder is for one thread. */
struct decoder {
	VECTOR(struct shape) shapes;
	VECTOR(uint32_t) trie; /* leads from an instruction's bytes to its shape */
	size_t capstone;
	struct cs_insn *scratch;
};

void decoder_deinit(struct decoder *decoder);

/*
 * Arm64 builds an address in several instructions. This is what the preceding instructions have
 * left in the registers, whichever path really leads here. So an address that depends on these
 * values is only a good guess.
 */
struct register_values {
	/* A bit for each register that holds an address, or the word that was loaded from one. */
	uint32_t addresses, loaded;
	uint64_t values[REGISTER_NONE];
};

/* Code that is yet to be decoded. */
struct code {
	uint64_t address;
	struct cursor bytes;
	const struct machine *machine;
	struct register_values known;
};

/* The code at the address: size bytes, or as many as the file has. */
struct code code_at(const struct binary *binary, uint64_t address, uint64_t size);

/*
 * Returns false, and leaves the code as it was, at its end or at an instruction that is not surely
 * understood.
 */
static inline bool decode_next(struct decoder *decoder, struct code *code,
			       struct instruction *instruction)
{
	return code->machine->decode(decoder, code, instruction);
}

static inline void code_skip(struct code *code, size_t size)
{
	code->address += size;
	code->bytes.at += size;
}

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->size;
}

static inline bool instruction_falls_through(const struct instruction *instruction)
{
	return instruction->kind != INSTRUCTION_JUMP && instruction->kind != INSTRUCTION_RETURN &&
	       instruction->kind != INSTRUCTION_TRAP;
}
