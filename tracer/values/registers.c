#include "values/registers.h"

#define ALL_REGISTERS UINT32_MAX
#define MOST_STEPS 1000

uint32_t written_before_hook(struct hook_finder *finder, const struct symbol *symbol,
			     const struct hook_use *use)
{
	struct code code = code_at(finder->binary, symbol->address, symbol->size);
	struct instruction instruction;
	uint32_t written = 0;

	while (decode_next(&finder->decoder, &code, &instruction)) {
		if (instruction.kind != INSTRUCTION_CALL) {
			written |= instruction.writes;
			continue;
		}
		/* The large code model calls the hook through a register. */
		return instruction.address == use->call.address ||
				       (!use->call.size && !instruction.target) ?
			       written :
			       ALL_REGISTERS;
	}
	return ALL_REGISTERS;
}

struct path {
	uint64_t address;
	uint32_t intact;
};

uint32_t read_from(struct decoder *decoder, const struct binary *binary, uint64_t address,
		   uint64_t hook_call, uint32_t registers)
{
	AUTO_FREE VECTOR(struct path) paths = { 0 };
	CLEANUP(map_deinit) struct map seen = { 0 };
	uint32_t read = 0;

	vector_push(&paths, (struct path){ address, registers });
	for (size_t i = 0; i < paths.count; i++) {
		struct code code = code_at(binary, paths.items[i].address, UINT64_MAX);
		uint32_t intact = paths.items[i].intact;
		struct instruction instruction;

		while (intact & ~read && seen.count < MOST_STEPS && !map_get(&seen, code.address) &&
		       decode_next(decoder, &code, &instruction)) {
			map_put(&seen, instruction.address, 1);
			if (instruction.address == hook_call)
				continue;
			read |= instruction.reads & intact;
			intact &= ~instruction.writes;
			if (instruction.kind == INSTRUCTION_CALL)
				break;
			if (instruction.target)
				vector_push(&paths, (struct path){ instruction.target, intact });
			if (!instruction_falls_through(&instruction))
				break;
		}
	}
	return read;
}

bool may_write(struct decoder *decoder, const struct binary *binary, const struct symbol *symbol,
	       uint32_t registers)
{
	struct code code = code_at(binary, symbol->address, symbol->size);

	for (struct instruction instruction; decode_next(decoder, &code, &instruction);)
		if (instruction.writes & registers || instruction.kind == INSTRUCTION_CALL ||
		    (instruction.kind == INSTRUCTION_JUMP &&
		     instruction.target - symbol->address >= symbol->size))
			return true;
	return cursor_left(&code.bytes);
}
