/* A file's instructions as text for people to read, and where they lead. */
#pragma once

#include "symbols/decoder.h"
#include "symbols/symtab.h"

/* A disassembler is for one thread. It must not outlive the binary or the symbols. */
struct disassembler;

struct disassembled {
	uint64_t address;
	uint32_t size;
	bool is_jump; /* the jump may be conditional */
	uint64_t target; /* of a direct call or jump, past any veneer; or 0 */
	const char *symbol; /* of the function that it leads to or names; or NULL */
	uint64_t offset; /* within that function */
	bool is_import; /* that function is in another file */
	char text[INSTRUCTION_TEXT_SIZE];
};

struct disassembler *disassembler_create(const struct binary *binary, const struct symtab *symtab);
void disassembler_destroy(struct disassembler *disassembler);

/* Returns false at the code's end. Data, and what is not understood, is given as a directive. */
bool disassemble_next(struct disassembler *disassembler, struct code *code,
		      struct disassembled *instruction);
