/*
 * To gcc and clang, _mcount is an ordinary call. Before it, they move each argument that they still
 * need to the stack or to a callee-saved register, and gcc puts the return address in x0. This
 * executes the prologue symbolically, to see where the arguments go.
 */
#include <sys/param.h>

#include "symbols/aarch64.h"
#include "values/abi/aarch64_transfer.h"
#include "values/abi/abi.h"

#define SOURCES (FTR_SOURCE_VECTOR_HIGH + 32)

#define PASSING_REGISTERS 0x000000ff000001ffULL /* x0 to x8, and v0 to v7 */
#define PRESERVED_REGISTERS 0x0000ff00bff80000ULL /* x19 to x29, sp, and half of v8 to v15 */

/*
 * What is known of a register's lowest bytes, or of some bytes on the stack. All zero means
 * nothing.
 */
struct content {
	uint8_t source, start, size; /* the bytes are this part of an argument's register */
	bool is_number, is_address;
	int64_t value; /* an address is relative to the stack pointer at the entry */
};

struct slot {
	int64_t address;
	struct content content;
};

struct state {
	struct content registers[SOURCES];
	VECTOR(struct slot) slots;
	bool has_changed_arguments; /* the prologue has overwritten a stack argument */
};

static struct content content_of(const struct state *state, uint8_t source)
{
	return source < SOURCES ? state->registers[source] : (struct content){ 0 };
}

static void put(struct state *state, uint8_t source, struct content content)
{
	if (source < SOURCES)
		state->registers[source] = content;
}

static struct content part_of(struct content whole, unsigned start, unsigned size)
{
	if (start >= whole.size)
		return (struct content){ 0 };
	return (struct content){ whole.source, (uint8_t)(whole.start + start),
				 (uint8_t)MIN(size, whole.size - start), .value = 0 };
}

static struct content plus(struct content content, int64_t distance)
{
	return (struct content){ .is_address = content.is_address,
				 .value = content.value + distance };
}

static void forget_registers(struct state *state, uint64_t registers)
{
	for (unsigned source = 0; source < SOURCES; source++)
		if (registers & source_register(source))
			put(state, source, (struct content){ 0 });
}

static void store(struct state *state, int64_t address, unsigned size, struct content content)
{
	vector_each(slot, &state->slots)
		if (slot->address < address + size && address < slot->address + slot->content.size)
			slot->content.size = 0;
	vector_push(&state->slots, (struct slot){ address, part_of(content, 0, size) });
	state->has_changed_arguments |= address + size > 0;
}

static struct content load(const struct state *state, int64_t address, unsigned size)
{
	vector_each(slot, &state->slots)
		if ((uint64_t)(address - slot->address) < slot->content.size)
			return part_of(slot->content, (unsigned)(address - slot->address), size);
	return (struct content){ 0 };
}

/*
 * In the run_ functions, state has already forgotten what the instruction writes, and old is the
 * state before the instruction.
 */
static void run_transfer(struct state *state, const struct state *old,
			 const struct transfer *transfer)
{
	const struct content base = content_of(old, transfer->base);
	const unsigned size = MIN(transfer->size, WORD_SIZE);
	int64_t address = base.value + transfer->offset;

	if (!base.is_address)
		return;
	put(state, transfer->base, plus(base, transfer->step));
	for (size_t i = 0; i < transfer->count; i++) {
		for (unsigned half = 0; half < transfer->size / size; half++, address += size) {
			uint8_t source = (uint8_t)(transfer->sources[i] + half * TO_HIGH_HALF);

			if (transfer->is_load)
				put(state, source, load(state, address, size));
			else
				store(state, address, size, content_of(old, source));
		}
	}
}

/* Follows only the arithmetic that can give an address in the frame. */
static void run_arithmetic(struct state *state, const struct state *old, uint32_t word)
{
	const struct content left = content_of(old, (uint8_t)bits_of(word, RN + 4, RN));
	const struct content right = content_of(old, general_at(word, RM));
	const uint8_t target = (uint8_t)bits_of(word, RD + 4, RD);
	const int64_t sign = bits_of(word, 30, 30) ? -1 : 1;

	if ((word & 0xbf800000) == 0x91000000) /* add or sub, with a constant */
		put(state, target,
		    plus(left, sign * (bits_of(word, 21, 10) << 12 * bits_of(word, 22, 22))));
	else if ((word & 0xbfe0fc00) == 0x8b206000 && right.is_number) /* with a register */
		put(state, target, plus(left, sign * right.value));
	else if ((word & 0x7fe00000) == 0x52800000) /* movz */
		put(state, general_at(word, RD),
		    (struct content){ .is_number = true, .value = bits_of(word, 20, 5) });
}

static void run_copy(struct state *state, const struct state *old, uint32_t word)
{
	const unsigned width = bits_of(word, 31, 31) ? 8 : 4;
	const unsigned lowest = bits_of(word, 21, 16), highest = bits_of(word, 15, 10);
	const struct content general = content_of(old, general_at(word, RN));
	const struct content vector = content_of(old, vector_at(word, RN));
	const uint8_t to_general = general_at(word, RD), to_vector = vector_at(word, RD);
	/* A pattern that does not repeat, and so a mask of the low bits if it is not rotated. */
	const bool is_mask = (word & 0xffc00000) == 0x92400000 || (word & 0xffc08000) == 0x12000000;

	if ((word & 0x7fe0ffe0) == 0x2a0003e0) { /* mov */
		put(state, to_general, part_of(content_of(old, general_at(word, RM)), 0, width));
	} else if (is_mask && !lowest) { /* and */
		put(state, to_general, part_of(general, 0, (highest + 1) / 8));
	} else if ((word & 0x1f800000) == 0x13000000) { /* extensions, shifts, bit-fields */
		if (highest >= lowest && lowest % 8 == 0)
			put(state, to_general,
			    part_of(general, lowest / 8, (highest + 1 - lowest) / 8));
	} else if ((word & 0xffbffc00) == 0x1e204000) { /* fmov */
		put(state, to_vector, part_of(vector, 0, 4 << bits_of(word, 22, 22)));
	} else if ((word & 0x7fbffc00) == 0x1e260000) {
		put(state, to_general, part_of(vector, 0, width));
	} else if ((word & 0x7fbffc00) == 0x1e270000) {
		put(state, to_vector, part_of(general, 0, width));
	} else if ((word & 0xbfe0fc00) == 0x0ea01c00 &&
		   vector_at(word, RN) == vector_at(word, RM)) {
		/* mov of a vector */
		put(state, to_vector, vector);
		if (bits_of(word, 30, 30))
			put(state, to_vector + TO_HIGH_HALF,
			    content_of(old, vector_at(word, RN) + TO_HIGH_HALF));
	}
}

static bool may_move_stack(const struct instruction *instruction, uint32_t word)
{
	return instruction->operand == REGISTER_SP || instruction->kind == INSTRUCTION_PUSH ||
	       instruction->kind == INSTRUCTION_POP ||
	       (word & 0x3f20001f) == 0x0b20001f || /* add or sub, with a register */
	       (instruction->kind == INSTRUCTION_SPECIAL &&
		(touches_memory(word) || bits_of(word, RD + 4, RD) == REGISTER_SP));
}

static void run(struct state *state, const struct instruction *instruction)
{
	const uint32_t word = a64_word(instruction->bytes);
	const struct state old = *state;
	const bool is_literal = (word & 0x3b000000) == 0x18000000;
	struct transfer transfer;

	forget_registers(state, instruction->writes);
	if (may_move_stack(instruction, word))
		put(state, REGISTER_SP, (struct content){ 0 });
	if (aarch64_transfer(word, &transfer)) {
		run_transfer(state, &old, &transfer);
	} else if (!touches_memory(word)) {
		run_arithmetic(state, &old, word);
		run_copy(state, &old, word);
	} else if (!is_literal && old.registers[bits_of(word, RN + 4, RN)].is_address) {
		state->slots.count = 0;
	}
}

/* Whether the register survives the PLT and the loader, and the hook can read it. */
static bool reaches_hook(uint8_t source)
{
	return source_register(source) &
	       (PASSING_REGISTERS | (source < FTR_SOURCE_VECTOR_HIGH ? PRESERVED_REGISTERS : 0));
}

static void add_copy(struct prologue *prologue, struct content content, struct place place)
{
	if (content.size)
		vector_push(&prologue->copies,
			    (struct copy){ content.source, content.start, content.size, place });
}

static void describe(const struct state *state, struct prologue *prologue)
{
	/* In a frame that is realigned, only the frame pointer's value is known. */
	const uint8_t base = state->registers[REGISTER_SP].is_address ? REGISTER_SP : REGISTER_FP;
	const struct content frame = state->registers[base];

	for (unsigned source = 0; source < SOURCES; source++)
		if (reaches_hook(source))
			add_copy(prologue, state->registers[source], place_in_register(source));
	if (!frame.is_address || frame.value > 0 || frame.value < -INT32_MAX)
		return;
	vector_each(slot, &state->slots)
		add_copy(prologue, slot->content,
			 place_plus(place_behind(place_in_register(base)),
				    slot->address - frame.value));
	prologue->loses_stack = state->has_changed_arguments;
	prologue->stack_source = base;
	prologue->stack_offset = (int32_t)-frame.value;
}

/* Returns false unless the code runs straight to the hook. */
static bool run_to_hook(struct state *state, struct decoder *decoder, struct code code,
			const struct hook_use *use)
{
	for (struct instruction instruction; decode_next(decoder, &code, &instruction);) {
		if (instruction.kind == INSTRUCTION_CALL) {
			if (calls_hook(&instruction, use))
				return true;
			forget_registers(state, ~PRESERVED_REGISTERS);
			memset(state->registers + FTR_SOURCE_VECTOR_HIGH, 0,
			       TO_HIGH_HALF * sizeof(*state->registers));
		} else if (instruction.target || !instruction_falls_through(&instruction)) {
			break;
		} else {
			run(state, &instruction);
		}
	}
	return false;
}

void aarch64_read_prologue(struct prologue *prologue, struct decoder *decoder, struct code code,
			   const struct hook_use *use)
{
	struct state state = { .registers[REGISTER_SP].is_address = true };

	for (unsigned source = 0; source < SOURCES; source++)
		if (source_register(source) & PASSING_REGISTERS)
			put(&state, source,
			    (struct content){ .source = source, .size = WORD_SIZE });
	prologue->clobbered = UINT64_MAX;
	prologue->loses_stack = true;
	if (run_to_hook(&state, decoder, code, use))
		describe(&state, prologue);
	vector_deinit(&state.slots);
}
