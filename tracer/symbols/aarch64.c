#include "symbols/aarch64.h"

#include <capstone/capstone.h>

#include "symbols/asm_text.h"

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

/* The instructions of branch protection, which are in most functions but newer than capstone 4. */
static const struct {
	uint32_t word;
	const char *mnemonic, *operands;
} protections[] = {
	{ A64_HINT(HINT_XPACLRI), "xpaclri", "" },
	{ A64_HINT(HINT_AUTIA1716), "autia1716", "" },
	{ A64_HINT(HINT_AUTIB1716), "autib1716", "" },
	{ A64_HINT(HINT_PACIASP), "paciasp", "" },
	{ A64_HINT(HINT_PACIBSP), "pacibsp", "" },
	{ A64_HINT(HINT_AUTIASP), "autiasp", "" },
	{ A64_HINT(HINT_AUTIBSP), "autibsp", "" },
	{ A64_HINT(HINT_BTI), "bti", "" },
	{ A64_HINT(HINT_BTI_C), "bti", "c" },
	{ A64_HINT(HINT_BTI_J), "bti", "j" },
	{ A64_HINT(HINT_BTI_JC), "bti", "jc" },
	{ 0xd65f0bff, "retaa", "" },
	{ 0xd65f0fff, "retab", "" },
};

static size_t write_text(struct asm_writer *writer, const struct code *code,
			 char text[INSTRUCTION_TEXT_SIZE])
{
	for (size_t i = 0; i < COUNT_OF(protections) && cursor_left(&code->bytes) >= A64_SIZE;
	     i++) {
		if (protections[i].word == a64_word(code->bytes.at)) {
			asm_line(protections[i].mnemonic, protections[i].operands, text);
			return A64_SIZE;
		}
	}
	return asm_by_capstone(writer, code, text) ?: asm_word(code, ".inst", text);
}

const struct machine aarch64_machine = {
	.elf_machine = EM_AARCH64,
	.relocations = { R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_RELATIVE,
			 R_AARCH64_ABS64 },
	.stack_pointer = REGISTER_SP,
	.frame_pointer = REGISTER_FP,
	.dwarf_stack_pointer = REGISTER_SP,
	.dwarf_frame_pointer = REGISTER_FP,
	.has_link_register = true,
	.capstone_arch = CS_ARCH_AARCH64,
	.capstone_mode = CS_MODE_LITTLE_ENDIAN,
	.decode = aarch64_decode,
	.write_text = write_text,
};
