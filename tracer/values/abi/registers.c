#include "values/abi/registers.h"

#include <sys/param.h>

#include "symbols/unwind.h"
#include "values/abi/abi.h"

#define MAX_STEPS 1000
#define MIN_PROBED_FRAME 4096

unsigned entry_padding_of(struct decoder *decoder, const struct binary *binary,
			  const struct symbol *symbol, uint64_t hook_call)
{
	struct code code = code_at(binary, symbol->address, symbol->size);
	struct instruction instruction;
	unsigned size = 0;

	while (decode_next(decoder, &code, &instruction) &&
	       (instruction.kind == INSTRUCTION_NOP || instruction.kind == INSTRUCTION_ENDBR ||
		instruction.address == hook_call))
		size += instruction.size;
	return size;
}

uint64_t deepest_frame(const struct binary *binary, const struct symbol *symbol, uint8_t base)
{
	uint64_t deepest = 0;

	for (uint64_t at = symbol->address; at - symbol->address < symbol->size;) {
		struct frame_rule rule = frame_rule_at(binary, at);

		/*
		 * In a function with a frame pointer, the tables do not tell how the stack pointer
		 * moves.
		 */
		if (!rule.usual || rule.end <= at ||
		    (rule.base != base && base == binary->machine->stack_pointer))
			return UINT32_MAX;
		if (rule.base == base)
			deepest = MAX(deepest, (uint64_t)rule.frame_top);
		at = rule.end;
	}
	return deepest;
}

bool touches_arguments(struct decoder *decoder, const struct binary *binary,
		       const struct symbol *symbol, uint64_t offset, uint64_t size)
{
	struct code code = code_at(binary, symbol->address, symbol->size);
	struct frame_rule rule = { 0 };

	for (struct instruction instruction; decode_next(decoder, &code, &instruction);) {
		if (instruction.base != binary->machine->stack_pointer &&
		    instruction.base != binary->machine->frame_pointer)
			continue;
		if (instruction.address >= rule.end)
			rule = frame_rule_at(binary, instruction.address);
		if (rule.usual && rule.base == instruction.base &&
		    (uint64_t)(instruction.displacement - rule.frame_top) - offset < size)
			return true;
	}
	return false;
}

/*
 * Whether a call after this instruction would probe a large frame. Such a call takes the size in
 * rax, and preserves the other registers.
 */
static bool probes_stack(const struct instruction *previous)
{
	return ABI.integers[0] != 0 && previous->kind == INSTRUCTION_CONSTANT &&
	       previous->operand == 0 && previous->constant >= MIN_PROBED_FRAME;
}

struct path {
	uint64_t address;
	uint64_t intact;
};

uint64_t read_from(struct decoder *decoder, const struct binary *binary, uint64_t address,
		   uint64_t hook_call, uint64_t registers)
{
	AUTO_FREE VECTOR(struct path) paths = { 0 };
	CLEANUP(map_deinit) struct map seen = { 0 };
	uint64_t read = 0;

	vector_push(&paths, (struct path){ address, registers });
	for (size_t i = 0; i < paths.count; i++) {
		struct code code = code_at(binary, paths.items[i].address, UINT64_MAX);
		uint64_t intact = paths.items[i].intact;
		struct instruction instruction;
		bool may_probe = false;

		while (intact & ~read && seen.count < MAX_STEPS && !map_get(&seen, code.address) &&
		       decode_next(decoder, &code, &instruction)) {
			map_put(&seen, instruction.address, 1);
			if (instruction.address == hook_call ||
			    (may_probe && instruction.kind == INSTRUCTION_CALL)) {
				may_probe = false;
				continue;
			}
			may_probe = probes_stack(&instruction);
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

/* On x86-64 a move between two whole registers is three bytes long. */
static bool copies_register(const struct instruction *instruction)
{
	return instruction->kind == INSTRUCTION_COPY ||
	       (instruction->kind == INSTRUCTION_OTHER && instruction->size == 3 &&
		instruction->base == REGISTER_NONE &&
		__builtin_popcountll(instruction->reads) == 1 &&
		__builtin_popcountll(instruction->writes) == 1 &&
		instruction->reads != instruction->writes);
}

static uint64_t argument_registers(void)
{
	uint64_t registers = 0;

	for (size_t i = 0; i < ABI.integer_count; i++)
		registers |= 1ULL << ABI.integers[i];
	return registers;
}

/*
 * Updates the set of registers that hold the pointer. Returns false if the pointer goes anywhere
 * else.
 */
static bool follow_pointer(const struct instruction *instruction, bool leaves, uint64_t *holders,
			   uint64_t *bytes)
{
	const uint64_t base =
		instruction->base < REGISTER_NONE ? 1ULL << instruction->base & *holders : 0;
	const uint64_t others = instruction->reads & *holders & ~base;
	const bool is_copy = others && copies_register(instruction);

	if (leaves ? *holders & argument_registers() :
		     others && !is_copy && instruction->kind != INSTRUCTION_NULL_TEST)
		return false;
	if (base && (instruction->indexed || instruction->kind == INSTRUCTION_ADDRESS ||
		     __builtin_popcountll(instruction->writes) > 1))
		return false;
	if (base && (uint32_t)instruction->displacement < 64)
		*bytes |= (instruction->kind == INSTRUCTION_LOAD ? 0xffULL : 1)
			  << instruction->displacement;
	*holders = is_copy ? *holders | instruction->writes : *holders & ~instruction->writes;
	return true;
}

bool bytes_touched(struct decoder *decoder, const struct binary *binary,
		   const struct symbol *symbol, uint64_t hook_call, uint8_t pointer,
		   uint64_t *bytes)
{
	AUTO_FREE VECTOR(struct path) paths = { 0 };
	CLEANUP(map_deinit) struct map seen = { 0 };

	*bytes = 0;
	vector_push(&paths, (struct path){ symbol->address, 1ULL << pointer });
	for (size_t i = 0; i < paths.count; i++) {
		struct code code = code_at(binary, paths.items[i].address, UINT64_MAX);
		uint64_t holders = paths.items[i].intact;
		struct instruction instruction;

		while (holders && !map_get(&seen, code.address) &&
		       code.address - symbol->address < symbol->size) {
			if (seen.count == MAX_STEPS || !decode_next(decoder, &code, &instruction))
				return false;
			map_put(&seen, instruction.address, 1);
			if (instruction.address == hook_call || instruction.kind == INSTRUCTION_NOP)
				continue;

			const bool stays = instruction.target - symbol->address < symbol->size;
			const bool leaves = instruction.kind == INSTRUCTION_CALL ||
					    (!stays && (instruction.target ||
							instruction.kind == INSTRUCTION_JUMP));

			if (!follow_pointer(&instruction, leaves, &holders, bytes))
				return false;
			if (stays && !leaves)
				vector_push(&paths, (struct path){ instruction.target, holders });
			if (!instruction_falls_through(&instruction))
				break;
		}
	}
	return true;
}

uint64_t written_by(struct decoder *decoder, const struct binary *binary,
		    const struct symbol *symbol, uint64_t hook_call)
{
	struct code code = code_at(binary, symbol->address, symbol->size);
	uint64_t written = 0;

	for (struct instruction instruction; decode_next(decoder, &code, &instruction);) {
		if (instruction.address == hook_call)
			continue;
		if (instruction.kind == INSTRUCTION_CALL ||
		    (instruction.kind == INSTRUCTION_JUMP &&
		     instruction.target - symbol->address >= symbol->size))
			return UINT64_MAX;
		written |= instruction.writes;
	}
	return cursor_left(&code.bytes) ? UINT64_MAX : written;
}
