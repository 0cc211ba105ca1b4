/* Arm64's registers and encodings, and its part of machine.h. */
#pragma once

#include "symbols/decoder.h"

enum {
	REGISTER_IP0 = 16, /* a linker may use these two between a call and its callee */
	REGISTER_IP1 = 17,
	REGISTER_FP = 29,
	REGISTER_LR = 30,
	REGISTER_SP = 31,
};

#define A64_SIZE 4

/* The registers that a call leaves alone: x19 to x29. */
#define A64_CALLEE_SAVED 0x3ff80000U

/* Hints are instructions that do nothing on a CPU that lacks them. */
#define A64_HINT(number) (0xd503201fU | (number) << 5)

enum {
	HINT_NOP = 0,
	HINT_XPACLRI = 7,
	HINT_AUTIA1716 = 12,
	HINT_AUTIB1716 = 14,
	HINT_PACIASP = 25,
	HINT_PACIBSP = 27,
	HINT_AUTIASP = 29,
	HINT_AUTIBSP = 31,
	HINT_BTI = 32,
	HINT_BTI_C = 34,
	HINT_BTI_J = 36,
	HINT_BTI_JC = 38,
};

static inline uint32_t a64_word(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* This decodes by the encoding's own groups, since capstone 4 lacks all that came after Armv8.0. */
bool aarch64_decode(struct decoder *decoder, struct code *code, struct instruction *instruction);
