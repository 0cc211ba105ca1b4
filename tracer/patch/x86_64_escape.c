/* Follows a function's address from the instruction that loads it into a register. */
#include "patch/x86_64.h"

#define MAX_STEPS 20000

struct walk {
	struct slot_search *search;
	uint8_t holder;
	struct map seen;
	VECTOR(uint64_t) pending;
	struct unwind_entry function; /* that the walk is in */
	bool called;
};

enum outcome {
	LIVE,
	DEAD,
	ESCAPES,
};

static bool is_among(const struct walk *walk, unsigned registers)
{
	return registers >> walk->holder & 1;
}

static enum outcome follow_throw(struct walk *walk, uint64_t call)
{
	const struct landing_table *table = slot_search_landings(walk->search, &walk->function);
	const struct landing *landing = table->landings.items;

	for (size_t left = table->landings.count; left > 1; left -= left / 2)
		landing += landing[left / 2].start <= call ? left / 2 : 0;
	if (landing && call >= landing->start && call < landing->end)
		vector_push(&walk->pending, landing->pad);
	return table->is_readable ? LIVE : ESCAPES;
}

static enum outcome pass_call(struct walk *walk, const struct instruction *call)
{
	bool through_holder = call->operand == walk->holder;

	walk->called |= through_holder;
	if (!through_holder && is_among(walk, call->uses | ARGUMENT_REGISTERS))
		return ESCAPES;
	if (call->kind == INSTRUCTION_JUMP)
		return through_holder || call->memory ? DEAD : ESCAPES;
	/* gcc knows which registers a function in the same file leaves alone. */
	if (!is_among(walk, CALLEE_SAVED_REGISTERS))
		return call->target ? ESCAPES : DEAD;
	return follow_throw(walk, call->address);
}

static enum outcome pass(struct walk *walk, const struct instruction *instruction)
{
	switch (instruction->kind) {
	case INSTRUCTION_CALL:
		return pass_call(walk, instruction);
	case INSTRUCTION_JUMP:
		if (!instruction->target)
			return pass_call(walk, instruction);
		vector_push(&walk->pending, instruction->target);
		return DEAD;
	case INSTRUCTION_RETURN:
		return is_among(walk, 1U << REGISTER_RAX | 1U << REGISTER_RDX) ? ESCAPES : DEAD;
	case INSTRUCTION_TRAP:
		return DEAD;
	case INSTRUCTION_NULL_TEST:
		return LIVE;
	default:
		if (instruction->target)
			vector_push(&walk->pending, instruction->target);
		return is_among(walk, instruction->uses)       ? ESCAPES :
		       is_among(walk, instruction->overwrites) ? DEAD :
								 LIVE;
	}
}

static bool escapes_from(struct walk *walk, uint64_t address)
{
	struct slot_search *search = walk->search;

	if (address - walk->function.start >= walk->function.size)
		walk->function = unwind_find(&search->unwind, address);
	if (!walk->function.size)
		return true;

	/* Only a call that never returns can run off the function's end. */
	struct code code = code_at(search->binary, address,
				   walk->function.start + walk->function.size - address);
	enum outcome outcome = LIVE;

	while (outcome == LIVE && cursor_left(&code.bytes) && !map_get(&walk->seen, code.address)) {
		struct instruction instruction;

		map_put(&walk->seen, code.address, 1);
		if (walk->seen.count > MAX_STEPS ||
		    !decode_next(&search->decoder, &code, &instruction))
			return true;
		outcome = pass(walk, &instruction);
	}
	return outcome == ESCAPES;
}

bool x86_64_is_only_called(struct slot_search *search, const struct instruction *load)
{
	struct walk walk = { search, .holder = load->operand };
	bool escapes = false;

	vector_push(&walk.pending, instruction_end(load));
	while (walk.pending.count && !escapes)
		escapes = escapes_from(&walk, walk.pending.items[--walk.pending.count]);
	map_deinit(&walk.seen);
	vector_deinit(&walk.pending);
	return walk.called && !escapes;
}
