#include "symbols/program/stack_walk.h"

#include <dwarf.h>

#include "symbols/decoder.h"
#include "symbols/unwind.h"

#define MAX_OPERANDS 16
#define WORD sizeof(uint64_t)
#define MAX_CALL_SIZE 7
/* These are rbx, rbp, rsp, and r12 to r15. */
#define KEPT_BY_CALLS 0xf0c8U
/* How far past its prologue's size a frame may have grown, by alloca or by arguments. */
#define MAX_FRAME_GROWTH 16384
#define MAX_FRAME_SIZE (1 << 20)

struct evaluation {
	const struct stack_walk *walk;
	uint64_t frame_address; /* the CFA */
	uint64_t operands[MAX_OPERANDS];
	size_t count;
	bool has_failed;
};

static void push(struct evaluation *state, uint64_t value)
{
	state->has_failed |= state->count == MAX_OPERANDS;
	if (!state->has_failed)
		state->operands[state->count++] = value;
}

static uint64_t pop(struct evaluation *state)
{
	state->has_failed |= !state->count;
	return state->count ? state->operands[--state->count] : 0;
}

static void push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
	state->has_failed |= number >= WALK_REGISTERS || !(state->walk->known >> number & 1);
	push(state, state->walk->registers[number % WALK_REGISTERS] + offset);
}

static void combine(struct evaluation *state, uint8_t atom)
{
	const uint64_t b = pop(state), a = pop(state);

	switch (atom) {
	case DW_OP_plus:
		return push(state, a + b);
	case DW_OP_minus:
		return push(state, a - b);
	case DW_OP_mul:
		return push(state, a * b);
	case DW_OP_and:
		return push(state, a & b);
	case DW_OP_shl:
		return push(state, a << b % 64);
	case DW_OP_shr:
		return push(state, a >> b % 64);
	case DW_OP_ge:
		return push(state, (int64_t)a >= (int64_t)b);
	default:
		state->has_failed = true;
	}
}

/* These are the operations in the rules of compilers, linkers, libc and the runtime. */
static void run(struct evaluation *state, const Dwarf_Op *op)
{
	uint64_t word = 0;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
		push(state, op->atom - DW_OP_lit0);
	} else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
		push(state, op->number);
	} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		push_register(state, op->atom - DW_OP_breg0, op->number);
	} else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
		push_register(state, op->number, op->number2);
	} else if (op->atom == DW_OP_call_frame_cfa) {
		push(state, state->frame_address);
	} else if (op->atom == DW_OP_plus_uconst) {
		push(state, pop(state) + op->number);
	} else if (op->atom == DW_OP_deref) {
		state->has_failed |=
			!state->walk->read_word(state->walk->context, pop(state), &word);
		push(state, word);
	} else if (op->atom != DW_OP_stack_value) {
		combine(state, op->atom);
	}
}

static bool evaluate(const struct stack_walk *walk, uint64_t frame_address, const Dwarf_Op *ops,
		     size_t count, uint64_t *result)
{
	struct evaluation state = { walk, .frame_address = frame_address };

	for (size_t i = 0; i < count && !state.has_failed; i++)
		run(&state, &ops[i]);
	*result = pop(&state);
	return !state.has_failed;
}

/* Gives the caller its value of the register. Returns where that was saved, or 0. */
static uint64_t restore(const struct stack_walk *walk, Dwarf_Frame *rules, uint64_t frame_address,
			int number, struct stack_walk *caller)
{
	Dwarf_Op space[3], *ops;
	size_t count;
	uint64_t result;

	/* Some versions of libdw call rbx undefined where it is unchanged. */
	if (dwarf_frame_register(rules, number, space, &ops, &count) || !count)
		return 0;
	caller->known &= ~(1U << number);
	if (!evaluate(walk, frame_address, ops, count, &result))
		return 0;

	const bool is_value = ops[count - 1].atom == DW_OP_stack_value || ops->atom == DW_OP_regx;

	caller->registers[number] = result;
	if (is_value || walk->read_word(walk->context, result, &caller->registers[number]))
		caller->known |= 1U << number;
	return is_value ? 0 : result;
}

static bool follows_call(const struct stack_walk *walk, uint64_t address)
{
	const struct located_code code = walk->locate(walk->context, address - 1);
	const uint8_t *bytes =
		code.binary ? binary_bytes(code.binary, address - code.bias - MAX_CALL_SIZE,
					   MAX_CALL_SIZE) :
			      NULL;

	/* An indirect call is ff /2, with up to five more bytes of operand. */
	for (int i = 0; bytes && i < MAX_CALL_SIZE - 1; i++)
		if (bytes[i] == 0xff && (bytes[i + 1] & 0x38) == 0x10)
			return true;
	return bytes && bytes[MAX_CALL_SIZE - 5] == 0xe8;
}

/* What the pushes and subtractions after "mov %rsp, %rbp" take, up to the first call. */
static uint64_t least_frame_size(const struct binary *binary, uint64_t place)
{
	const struct unwind_table table = unwind_table_of(binary);
	const uint64_t start = unwind_find(&table, place).start;
	struct code code = code_at(binary, start, start ? place - start : 0);
	CLEANUP(decoder_deinit) struct decoder decoder = { 0 };
	uint64_t size = 0;

	for (struct instruction at; decode_next(&decoder, &code, &at) &&
				    at.kind != INSTRUCTION_CALL && at.kind != INSTRUCTION_POP &&
				    instruction_falls_through(&at);) {
		if (at.kind == INSTRUCTION_PUSH)
			size += WORD;
		else if (at.size == 3 && !memcmp(at.bytes, "\x48\x89\xe5", 3))
			size = 0;
		else if (at.size == 4 && !memcmp(at.bytes, "\x48\x83\xec", 3))
			size += at.bytes[3] & 0x7f;
		else if (at.size == 7 && !memcmp(at.bytes, "\x48\x81\xec", 3))
			size += at.constant;
	}
	return size;
}

/*
 * Of a blocked thread the kernel tells only the pc and the stack pointer. A frame pointer lies just
 * below a return address, and the prologue says where to begin looking, past any stale ones.
 */
static void guess_frame_pointer(struct stack_walk *walk, struct located_code code)
{
	const uint64_t least = walk->registers[WALK_STACK_POINTER] +
			       least_frame_size(code.binary, stack_walk_place(walk) - code.bias);

	for (uint64_t at = (least + 15) & -16, address;
	     at < least + MAX_FRAME_GROWTH && walk->read_word(walk->context, at + WORD, &address);
	     at += 16) {
		if (!follows_call(walk, address))
			continue;
		walk->registers[WALK_FRAME_POINTER] = at;
		walk->known |= 1U << WALK_FRAME_POINTER;
		walk->is_guessed = true;
		return;
	}
}

static enum walk_step step_by_rules(struct stack_walk *walk, struct located_code code,
				    Dwarf_Frame *rules)
{
	Dwarf_Op space[3], *ops;
	size_t count;
	uint64_t frame_address;
	bool is_signal;

	dwarf_frame_info(rules, NULL, NULL, &is_signal);
	if (!dwarf_frame_register(rules, WALK_PC, space, &ops, &count) && !count)
		return WALK_ENDED;
	if (dwarf_frame_cfa(rules, &ops, &count) || !count)
		return WALK_LOST;
	if (ops->atom == DW_OP_bregx && ops->number == WALK_FRAME_POINTER &&
	    !(walk->known >> WALK_FRAME_POINTER & 1))
		guess_frame_pointer(walk, code);
	if (!evaluate(walk, 0, ops, count, &frame_address))
		return WALK_LOST;

	struct stack_walk caller = *walk;

	caller.registers[WALK_STACK_POINTER] = frame_address;
	caller.known = (is_signal ? walk->known : walk->known & KEPT_BY_CALLS) | 1U << WALK_PC;
	for (int number = 0; number < WALK_PC; number++)
		if (is_signal || KEPT_BY_CALLS >> number & 1)
			restore(walk, rules, frame_address, number, &caller);
	caller.pc_saved_at = restore(walk, rules, frame_address, WALK_PC, &caller);
	caller.is_caller = !is_signal;
	/* Only a signal's frame leads to another stack, and a return stub's has no size. */
	if (!(caller.known >> WALK_PC & 1) ||
	    (!is_signal &&
	     caller.registers[WALK_STACK_POINTER] < walk->registers[WALK_STACK_POINTER]))
		return WALK_LOST;
	if (!caller.registers[WALK_PC])
		return WALK_ENDED;
	*walk = caller;
	return WALK_STEPPED;
}

static enum walk_step step_by_frame_pointer(struct stack_walk *walk)
{
	const uint64_t frame = walk->registers[WALK_FRAME_POINTER];
	uint64_t outer, address;

	if (!(walk->known >> WALK_FRAME_POINTER & 1) || frame % WORD ||
	    frame - walk->registers[WALK_STACK_POINTER] > MAX_FRAME_SIZE ||
	    !walk->read_word(walk->context, frame, &outer) ||
	    !walk->read_word(walk->context, frame + WORD, &address) || !address)
		return WALK_LOST;
	walk->registers[WALK_FRAME_POINTER] = outer;
	walk->registers[WALK_STACK_POINTER] = frame + 2 * WORD;
	walk->registers[WALK_PC] = address;
	walk->known = 1U << WALK_FRAME_POINTER | 1U << WALK_STACK_POINTER | 1U << WALK_PC;
	walk->is_caller = walk->is_guessed = true;
	walk->pc_saved_at = frame + WORD;
	return WALK_STEPPED;
}

bool stack_walk_has_rules(const struct stack_walk *walk)
{
	const struct located_code code = walk->locate(walk->context, stack_walk_place(walk));

	return code.binary && frame_rules_at(code.binary, stack_walk_place(walk) - code.bias);
}

enum walk_step stack_walk_next(struct stack_walk *walk)
{
	const uint64_t place = stack_walk_place(walk);
	const struct located_code code = walk->locate(walk->context, place);
	Dwarf_Frame *rules = code.binary ? frame_rules_at(code.binary, place - code.bias) : NULL;

	return rules ? step_by_rules(walk, code, rules) : step_by_frame_pointer(walk);
}
