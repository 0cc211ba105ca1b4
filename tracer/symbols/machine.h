/*
 * What ftr knows of the CPU that an ELF file is for. Every build of ftr knows all CPUs, since a
 * file may be read on another machine than the one that runs it.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#define INSTRUCTION_TEXT_SIZE 200

struct code;
struct decoder;
struct instruction;
struct asm_writer;

struct machine {
	uint16_t elf_machine;
	struct {
		uint32_t jump_slot, glob_dat, relative, absolute;
	} relocations;
	uint8_t stack_pointer, frame_pointer; /* as in decoder.h */
	uint8_t dwarf_stack_pointer, dwarf_frame_pointer;
	/* A call leaves the return address in a register, and not on the stack. */
	bool has_link_register;
	int capstone_arch, capstone_mode;

	/* See decode_next. */
	bool (*decode)(struct decoder *decoder, struct code *code, struct instruction *instruction);
	/*
	 * Writes the first instruction, understood or not, and returns its size. The code must not
	 * be empty.
	 */
	size_t (*write_text)(struct asm_writer *writer, const struct code *code,
			     char text[INSTRUCTION_TEXT_SIZE]);
};

extern const struct machine x86_64_machine, aarch64_machine;

/* For an unknown CPU, returns a machine that decodes nothing. */
const struct machine *machine_of(Elf *elf);

/* The machine that this build of ftr runs on. */
const struct machine *own_machine(void);
