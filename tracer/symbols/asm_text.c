#include "symbols/asm_text.h"

#include <capstone/capstone.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define MAX_BYTES 15

void asm_writer_deinit(struct asm_writer *writer)
{
	if (writer->scratch) {
		cs_free(writer->scratch, 1);
		cs_close(&writer->capstone);
	}
}

void asm_line(const char *mnemonic, const char *operands, char text[INSTRUCTION_TEXT_SIZE])
{
	snprintf(text, INSTRUCTION_TEXT_SIZE, *operands ? "%-7s %s" : "%s%s", mnemonic, operands);
}

size_t asm_by_capstone(struct asm_writer *writer, const struct code *code,
		       char text[INSTRUCTION_TEXT_SIZE])
{
	const struct machine *machine = code->machine;
	const uint8_t *bytes = code->bytes.at;
	size_t left = cursor_left(&code->bytes);
	uint64_t address = code->address;

	if (!writer->scratch) {
		must(cs_open(machine->capstone_arch, machine->capstone_mode, &writer->capstone) ?
			     NULL :
			     writer);
		writer->scratch = must(cs_malloc(writer->capstone));
	}
	if (!cs_disasm_iter(writer->capstone, &bytes, &left, &address, writer->scratch))
		return 0;
	asm_line(writer->scratch->mnemonic, writer->scratch->op_str, text);
	return writer->scratch->size;
}

size_t asm_bytes(const struct code *code, size_t size, char text[INSTRUCTION_TEXT_SIZE])
{
	size = MIN(MIN(size, MAX_BYTES), cursor_left(&code->bytes));
	text = stpcpy(text, ".byte   ");
	for (size_t i = 0; i < size; i++)
		text += snprintf(text, sizeof(", 0xff"), i ? ", 0x%02x" : "0x%02x",
				 code->bytes.at[i]);
	return size;
}

size_t asm_word(const struct code *code, const char *directive, char text[INSTRUCTION_TEXT_SIZE])
{
	struct cursor bytes = code->bytes;
	char value[sizeof("0xffffffff")];

	snprintf(value, sizeof(value), "0x%08" PRIx32, (uint32_t)take_fixed(&bytes, 4));
	asm_line(directive, value, text);
	return bytes.overrun ? asm_bytes(code, 4, text) : 4;
}
