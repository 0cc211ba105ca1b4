/* Writes instructions as text. These parts are the same for all machines. */
#pragma once

#include "symbols/decoder.h"

/* All zero is ready to use. A writer is for one thread and one machine. */
struct asm_writer {
	size_t capstone;
	struct cs_insn *scratch;
};

void asm_writer_deinit(struct asm_writer *writer);

/*
 * Each function writes the start of the code, and returns how many bytes it covered. This one
 * returns 0 for an instruction that capstone lacks.
 */
size_t asm_by_capstone(struct asm_writer *writer, const struct code *code,
		       char text[INSTRUCTION_TEXT_SIZE]);

/* Writes ".byte", with up to size values. */
size_t asm_bytes(const struct code *code, size_t size, char text[INSTRUCTION_TEXT_SIZE]);

/* Writes a directive with one value of four bytes, if there are that many. */
size_t asm_word(const struct code *code, const char *directive, char text[INSTRUCTION_TEXT_SIZE]);

void asm_line(const char *mnemonic, const char *operands, char text[INSTRUCTION_TEXT_SIZE]);
