/*
 * Arm64's jump tables hold distances from a label, in as few bytes as will do:
 *
 *	cmp w0, #last; b.hi default
 *	ldrb w0, [table, w0]; adr x1, label; add x0, x1, w0, sxtb #2; br x0
 */
#include <sys/param.h>

#include "patch/aarch64.h"

#define IS_COMPARISON(word) (((word)&0x7fc0001f) == 0x7100001f)
#define IS_BOUNDS_CHECK(word) (((word)&0xff00001e) == 0x54000008) /* b.hi, b.ls */
#define IS_SHIFTED_ADD(word) (((word)&0xff001c00) == 0x8b000800)
#define IS_SIGNED_ADD(word) (((word)&0xff208000) == 0x8b208000)

/* What the instructions so far say of the next jump through a register. */
struct dispatch {
	uint64_t table, label;
	size_t entry_size;
	bool is_scaled, is_signed;
	uint64_t compared, entries; /* entries is the most that any bounds check allows; or 0 */
};

static void note(struct dispatch *dispatch, const struct function_code *function,
		 const struct instruction *instruction)
{
	uint32_t word = a64_word(instruction->bytes);

	if (instruction->indexed && instruction->overwrites) {
		dispatch->table = instruction->constant;
		dispatch->entry_size = 1U << (word >> 30);
		dispatch->is_scaled = false;
		dispatch->is_signed = dispatch->entry_size == sizeof(int32_t);
	} else if (instruction->kind == INSTRUCTION_ADDRESS &&
		   instruction->memory - function->start < function->size) {
		dispatch->label = instruction->memory;
	} else if (IS_COMPARISON(word)) {
		dispatch->compared = word >> 10 & 0xfff;
	} else if (IS_BOUNDS_CHECK(word)) {
		dispatch->entries = MAX(dispatch->entries, dispatch->compared + 1);
	} else if (IS_SHIFTED_ADD(word)) {
		dispatch->is_scaled = true;
		dispatch->is_signed |= IS_SIGNED_ADD(word);
	}
}

/* Without a bounds check, the table ends at an entry that leads out of the function. */
static bool table_leads_to(const struct dispatch *dispatch, const struct function_code *function,
			   uint64_t address)
{
	size_t size = dispatch->entry_size;
	uint64_t sign = dispatch->is_signed ? 1ULL << (8 * size - 1) : 0;
	struct cursor entries = code_at(function->binary, dispatch->table,
					dispatch->entries ? dispatch->entries * size : UINT64_MAX)
					.bytes;

	while (cursor_left(&entries) >= size) {
		uint64_t entry = (take_fixed(&entries, size) ^ sign) - sign;
		uint64_t target = dispatch->label + entry * (dispatch->is_scaled ? A64_SIZE : 1);

		if (target == address)
			return true;
		if (target - function->start > function->size)
			break;
	}
	return false;
}

bool aarch64_may_jump_to(const struct function_code *function, uint64_t address)
{
	struct code code = function_code_from(function, function->start);
	struct dispatch dispatch = { 0 };

	for (struct instruction instruction; decode_next(function->decoder, &code, &instruction);) {
		note(&dispatch, function, &instruction);
		/* With no label since the last such jump, this one is a tail call. */
		if (instruction.kind != INSTRUCTION_JUMP || instruction.target || !dispatch.label)
			continue;
		if (!dispatch.table || table_leads_to(&dispatch, function, address))
			return true;
		dispatch.table = dispatch.label = 0;
	}
	return dispatch.label;
}
