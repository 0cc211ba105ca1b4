/*
 * A trampoline is:
 *
 *	b function
 *	autiasp; mov x17, x30; adrp x16; ldr x16, hook; blr x16; paciasp
 *	the moved instruction; b back
 *
 * The first word only names the function. A paciasp that begins a function is also where its calls
 * may land, so it stays, and the trampoline undoes and redoes it; others are entered past autiasp.
 * No register gives an unwinder the pc, so each has an FDE that holds the original addresses.
 */
#include <dwarf.h>

#include "patch/aarch64.h"
#include "patch/eh_frame.h"

#define MOV_X17_X30 0xaa1e03f1U
#define BLR_X16 0xd63f0200U
#define AUTHENTICATES (A64_HINT(HINT_AUTIASP) ^ A64_HINT(HINT_PACIASP))
#define MAX_ORIGINS 4

/* From this offset in the trampoline area on, the frame is as it is at that address in the file. */
struct origin {
	size_t offset;
	uint64_t address;
};

struct trampoline {
	struct origin origins[MAX_ORIGINS];
	size_t count, end;
};

static void note_origin(struct trampoline *trampoline, const struct plan_builder *builder,
			uint64_t address)
{
	if (!trampoline->count || trampoline->origins[trampoline->count - 1].address != address)
		trampoline->origins[trampoline->count++] =
			(struct origin){ builder->area.count, address };
}

static void put_jump(struct plan_builder *builder, uint64_t address)
{
	plan_add_fixup(builder, builder->area.count, FTR_FIXUP_DISPLACEMENT);
	put_long(&builder->area, a64_branch(A64_B, builder->area.count, address));
}

/* Rewrites the load of a literal as a load from the address in its own register. */
static uint32_t load_through_itself(const struct instruction *load)
{
	static const uint32_t opcodes[] = { 0xb9400000, A64_LDR(0, 0), 0xb9800000, 0 };

	return opcodes[a64_word(load->bytes) >> 30] | load->operand << 5 | load->operand;
}

/* cbz and tbz have a short reach, so they skip the jump back and land on a jump of their own. */
static uint32_t short_branch(const struct instruction *branch)
{
	uint32_t word = a64_word(branch->bytes);
	uint32_t offset = word >> 25 & 1 ? 0x3fff << 5 : 0x7ffff << 5;

	return (word & ~offset) | 2 << 5;
}

static void put_moved(struct trampoline *trampoline, struct plan_builder *builder,
		      const struct instruction *moved)
{
	uint64_t address = moved->kind == INSTRUCTION_PAGE ? moved->constant : moved->memory;
	bool has_address = moved->memory || moved->kind == INSTRUCTION_PAGE;
	bool loads = moved->memory && moved->kind != INSTRUCTION_ADDRESS;

	if (has_address)
		put_long(&builder->area, A64_LDR_LITERAL(moved->operand, (2U + loads) * A64_SIZE));
	if (loads)
		put_long(&builder->area, load_through_itself(moved));
	else if (moved->kind == INSTRUCTION_ODD_BRANCH)
		put_long(&builder->area, short_branch(moved));
	else if (!has_address && !moved->target && moved->kind != INSTRUCTION_NOP)
		put_bytes(&builder->area, moved->bytes, A64_SIZE);
	/*
	 * This is needed after a trap too, since a signal handler may return to the next
	 * instruction.
	 */
	if (moved->kind != INSTRUCTION_JUMP && moved->kind != INSTRUCTION_RETURN) {
		note_origin(trampoline, builder, instruction_end(moved));
		put_jump(builder, instruction_end(moved));
	}
	if (moved->target)
		put_jump(builder, moved->target);
	if (has_address)
		plan_add_address(builder, address);
}

static void put_trampoline(struct trampoline *trampoline, struct plan_builder *builder,
			   const struct moved_code *prologue, uint32_t hook_cell)
{
	const struct instruction *moved = prologue->instructions;
	uint32_t signing = prologue->is_signed ? a64_word(moved->bytes - A64_SIZE) : 0;

	put_jump(builder, moved->address);
	if (!signing)
		put_long(&builder->area, 0);
	aarch64_branch_to_area(builder, moved, A64_B, builder->area.count);
	note_origin(trampoline, builder, moved->address);
	if (signing) {
		put_long(&builder->area, signing ^ AUTHENTICATES);
		note_origin(trampoline, builder, moved->address - A64_SIZE);
	}
	put_long(&builder->area, MOV_X17_X30);
	aarch64_put_cell_load(builder, REGISTER_IP0, hook_cell);
	put_long(&builder->area, BLR_X16);
	if (signing)
		put_long(&builder->area, signing);
	note_origin(trampoline, builder, moved->address);
	put_moved(trampoline, builder, moved);
	trampoline->end = builder->area.count;
}

static void put_rules(byte_buffer *rules, struct plan_builder *builder,
		      const struct trampoline *trampoline)
{
	const struct origin *origins = trampoline->origins;

	PUT(rules, DW_CFA_val_expression, REGISTER_SP, 2, DW_OP_breg0 + REGISTER_SP, 0);
	for (size_t i = 0; i < trampoline->count; i++) {
		if (i)
			PUT(rules, (uint8_t)(DW_CFA_advance_loc |
					     (origins[i].offset - origins[i - 1].offset)));
		PUT(rules, DW_CFA_val_expression, REGISTER_IP1, 1 + sizeof(uint64_t),
		    DW_OP_const8u);
		plan_add_fixup(builder, eh_frame_next_rules(builder) + rules->count,
			       FTR_FIXUP_ADDRESS);
		put_bytes(rules, &origins[i].address, sizeof(uint64_t));
	}
}

void aarch64_add_trampolines(struct plan_builder *builder, const struct moved_code *prologues,
			     size_t count)
{
	AUTO_FREE struct trampoline *trampolines = NEW_ARRAY(struct trampoline, count);
	AUTO_FREE byte_buffer rules = { 0 };
	uint32_t hook_cell = plan_add_hook_cell(builder);
	struct eh_frame frames = { 0 };

	for (size_t i = 0; i < count; i++)
		put_trampoline(&trampolines[i], builder, &prologues[i], hook_cell);
	/* x30 must stay the function's, so the origin goes in a register that is free. */
	eh_frame_begin(&frames, builder, REGISTER_SP, REGISTER_IP1);
	for (size_t i = 0; i < count; i++) {
		size_t entry = trampolines[i].origins->offset;

		rules.count = 0;
		put_rules(&rules, builder, &trampolines[i]);
		eh_frame_add(&frames, builder, entry, trampolines[i].end - entry, &rules);
	}
	eh_frame_finish(&frames, builder);
}
