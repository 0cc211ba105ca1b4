#include "symbols/disassembler.h"

#include "symbols/asm_text.h"
#include "symbols/imports.h"
#include "symbols/stubs.h"

struct disassembler {
	const struct binary *binary;
	const struct symtab *symtab;
	import_list imports;
	struct map import_numbers; /* by GOT slot */
	struct decoder decoder;
	struct asm_writer writer;
};

struct disassembler *disassembler_create(const struct binary *binary, const struct symtab *symtab)
{
	struct disassembler *disassembler = NEW(struct disassembler);

	*disassembler = (struct disassembler){ binary, symtab, .imports = imports_of(binary) };
	for (uint32_t i = 0; i < disassembler->imports.count; i++)
		map_put(&disassembler->import_numbers, disassembler->imports.items[i].slot, i + 1);
	return disassembler;
}

void disassembler_destroy(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	decoder_deinit(&disassembler->decoder);
	asm_writer_deinit(&disassembler->writer);
	vector_deinit(&disassembler->imports);
	map_deinit(&disassembler->import_numbers);
	free(disassembler);
}

static bool name_function(const struct symtab *symtab, uint64_t address,
			  struct disassembled *instruction)
{
	const struct symbol *symbol = symtab_find(symtab, address);

	if (!symbol || !*symbol_name(symtab, symbol) || is_stub_name(symbol_name(symtab, symbol)))
		return false;
	instruction->symbol = symbol_name(symtab, symbol);
	instruction->offset = address - symbol->address;
	return true;
}

static void name_target(struct disassembler *disassembler, struct disassembled *instruction,
			uint64_t memory)
{
	if (name_function(disassembler->symtab, instruction->target ?: memory, instruction))
		return;
	if (instruction->target) {
		struct destination destination = follow_stubs(
			&disassembler->decoder, disassembler->binary, instruction->target);

		instruction->target = destination.address;
		memory = destination.slot;
		if (name_function(disassembler->symtab, instruction->target, instruction))
			return;
	}

	uint32_t import = map_get(&disassembler->import_numbers, memory);

	instruction->is_import = import;
	instruction->symbol = import ? disassembler->imports.items[import - 1].name : NULL;
}

bool disassemble_next(struct disassembler *disassembler, struct code *code,
		      struct disassembled *instruction)
{
	if (!cursor_left(&code->bytes))
		return false;

	bool is_data = symtab_is_data(disassembler->symtab, code->address);
	struct instruction decoded;

	*instruction = (struct disassembled){ .address = code->address };
	instruction->size =
		(uint32_t)(is_data ? asm_word(code, ".word", instruction->text) :
				     code->machine->write_text(&disassembler->writer, code,
							       instruction->text));
	if (is_data || !decode_next(&disassembler->decoder, code, &decoded)) {
		code_skip(code, instruction->size);
		return true;
	}
	instruction->size = decoded.size;
	instruction->is_jump =
		decoded.kind >= INSTRUCTION_JUMP && decoded.kind <= INSTRUCTION_ODD_BRANCH;
	instruction->target = decoded.target;
	if (decoded.target || decoded.memory)
		name_target(disassembler, instruction, decoded.memory);
	return true;
}
