#include "symbols/stubs.h"

#include <fnmatch.h>

#include "symbols/x86_64.h"

/* The longest stub is: bti, adrp, ldr, add, autia1716, br. */
#define MAX_STUB_LENGTH 6

/*
 * lld's -z retpolineplt loads the slot into r11, and calls or jumps to code that returns to there.
 */
static bool is_retpoline(struct decoder *decoder, struct code rest, const struct instruction *load)
{
	struct instruction next;

	return rest.machine == &x86_64_machine && load->kind == INSTRUCTION_LOAD && load->memory &&
	       load->operand == REGISTER_R11 && decode_next(decoder, &rest, &next) && next.target &&
	       (next.kind == INSTRUCTION_CALL || next.kind == INSTRUCTION_JUMP);
}

/*
 * Linkers put a landing pad, and the code that finds the address, before the jump. Returns false if
 * there is no jump. A retpoline has no indirect jump, so its load of the slot stands for one.
 */
static bool find_jump(struct decoder *decoder, const struct binary *binary, uint64_t address,
		      struct instruction *jump)
{
	struct code code = code_at(binary, address, UINT64_MAX);

	for (int i = 0; i < MAX_STUB_LENGTH && decode_next(decoder, &code, jump); i++) {
		if (jump->kind >= INSTRUCTION_CALL || jump->kind == INSTRUCTION_PUSH)
			return jump->kind == INSTRUCTION_JUMP;
		if (!i && is_retpoline(decoder, code, jump))
			return true;
	}
	return false;
}

/* A veneer computes its callee's address, or has it in the word after its jump. */
static uint64_t callee_of_veneer(const struct binary *binary, const struct instruction *jump)
{
	if (jump->memory != instruction_end(jump))
		return jump->constant;

	struct cursor word = binary_rest(binary, jump->memory);

	return take_fixed(&word, sizeof(uint64_t));
}

struct destination follow_stubs(struct decoder *decoder, const struct binary *binary,
				uint64_t address)
{
	struct instruction jump;
	bool jumps = find_jump(decoder, binary, address, &jump);

	if (jumps && callee_of_veneer(binary, &jump)) {
		address = callee_of_veneer(binary, &jump);
		jumps = find_jump(decoder, binary, address, &jump);
	}
	return (struct destination){ address, jumps ? jump.memory : 0 };
}

bool is_stub_name(const char *name)
{
	static const char *const patterns[] = {
		"*$plt*",
		"*$thunk*", /* mold */
		"__*_veneer",
		"__erratum_*",
		"e843419", /* GNU ld */
		"__AArch64*Thunk_*",
		"__CortexA53843419_*", /* lld */
	};

	/* Planning asks this of every function. */
	if (!strchr(name, '$') && strncmp(name, "__", 2) != 0 && strncmp(name, "e8", 2) != 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}
