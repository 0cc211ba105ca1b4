/* x86-64's registers, and its part of machine.h. */
#pragma once

#include "symbols/decoder.h"

enum {
	REGISTER_RAX = 0,
	REGISTER_RDX = 2,
	REGISTER_RSP = 4,
	REGISTER_RBP = 5,
	REGISTER_R11 = 11,
};

#define ARGUMENT_REGISTERS 0x03c6
#define CALLEE_SAVED_REGISTERS 0xf038

#define EVEX 0x62

/* capstone is asked once for each shape: an instruction without its displacement and immediate. */
bool x86_64_decode(struct decoder *decoder, struct code *code, struct instruction *instruction);

/*
 * Like x86_64_decode, but may first pass over instructions that are inert: no calls or jumps, and
 * with nothing in them that could be an address. That is most instructions.
 */
bool x86_64_decode_notable(struct decoder *decoder, struct code *code,
			   struct instruction *instruction);
