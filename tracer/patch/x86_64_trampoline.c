/*
 * A trampoline is:
 *
 *	.long function - .; call *hook(%rip); the moved instructions; jmp back
 *
 * One FDE covers them all. It finds the original of the instruction in hand by two tables with a
 *byte for each byte of code: the distance back to the trampoline's entry, and the origin.
 */
#include <dwarf.h>

#include "patch/frames.h"
#include "patch/x86_64.h"

/* In an origin, above the offset from the patch: a moved call has pushed its return address. */
#define ORIGIN_PUSHED 0x80
#define DWARF_RSP 7
#define DWARF_RIP 16
#define MODRM_OPERATION 0x38
#define MODRM_JUMP 0x20

struct trampolines {
	struct draft *draft;
	uint32_t hook_cell; /* the tables describe the bytes from here on */
	byte_buffer distances, origins;
	size_t entry; /* of the current trampoline */
};

/* Points a displacement in the last instruction at an address in the file. */
static void aim_at_file(struct draft *draft, size_t at, uint64_t address)
{
	set_long(&draft->trampoline_area, at, address - draft->trampoline_area.count);
	draft_add_fixup(draft, at, FTR_FIXUP_DISPLACEMENT);
}

static void put_displacement(struct draft *draft, uint64_t address)
{
	put_long(&draft->trampoline_area, 0);
	aim_at_file(draft, draft->trampoline_area.count - sizeof(uint32_t), address);
}

static void put_jump(struct draft *draft, uint64_t address)
{
	PUT(&draft->trampoline_area, 0xe9);
	put_displacement(draft, address);
}

/* Gives this origin to the code that has been added since the last call. */
static void note_origin(struct trampolines *all, uint64_t origin)
{
	for (size_t at = all->hook_cell + all->origins.count;
	     at < all->draft->trampoline_area.count; at++) {
		vector_push(&all->distances, (uint8_t)(at - all->entry));
		vector_push(&all->origins, (uint8_t)origin);
	}
}

static void put_copy(struct draft *draft, const struct instruction *instruction)
{
	size_t displacement = draft->trampoline_area.count + instruction->modrm_at + 1;
	uint32_t number = map_get(&draft->redirection_numbers, instruction->address);

	put_bytes(&draft->trampoline_area, instruction->bytes, instruction->size);
	if (number) {
		struct redirection *redirection = &draft->redirections.items[number - 1];

		redirection->moved = true;
		set_long(&draft->trampoline_area, displacement,
			 redirection->cell - draft->trampoline_area.count);
	} else if (instruction->memory) {
		aim_at_file(draft, displacement, instruction->memory);
	}
}

/* The callee must return to the function itself, where unwinders and the recorder expect it to. */
static void put_call(struct trampolines *all, const struct instruction *call, uint64_t origin)
{
	struct draft *draft = all->draft;

	PUT(&draft->trampoline_area, 0xff, 0x35, 0, 0, 0, 0); /* push address(%rip) */
	note_origin(all, origin);

	size_t jump = draft->trampoline_area.count;

	if (call->target) {
		put_jump(draft, call->target);
	} else {
		put_copy(draft, call);

		uint8_t *modrm = &draft->trampoline_area.items[jump + call->modrm_at];

		*modrm = (*modrm & ~MODRM_OPERATION) | MODRM_JUMP;
	}
	set_long(&draft->trampoline_area, jump - sizeof(uint32_t),
		 draft->trampoline_area.count - jump);
	draft_add_address(draft, instruction_end(call));
	note_origin(all, origin | ORIGIN_PUSHED);
}

static void put_branch(struct draft *draft, const struct instruction *branch)
{
	const uint8_t *end = branch->bytes + branch->size;
	bool is_near = branch->size >= 6 && end[-6] == 0x0f;

	PUT(&draft->trampoline_area, 0x0f, 0x80 | ((is_near ? end[-5] : end[-2]) & 0x0f));
	put_displacement(draft, branch->target);
}

static void put_moved(struct trampolines *all, const struct instruction *instruction,
		      uint64_t origin)
{
	struct draft *draft = all->draft;

	if (instruction->kind == INSTRUCTION_CALL)
		put_call(all, instruction, origin);
	else if (instruction->kind == INSTRUCTION_BRANCH)
		put_branch(draft, instruction);
	else if (instruction->target)
		put_jump(draft, instruction->target);
	else if (instruction->kind != INSTRUCTION_NOP)
		put_copy(draft, instruction);
	note_origin(all, origin);
}

static void put_trampoline(struct trampolines *all, const struct prologue *prologue)
{
	struct draft *draft = all->draft;
	const struct instruction *first = prologue->instructions,
				 *last = first + prologue->count - 1;

	put_displacement(draft, first->address);
	all->entry = draft->trampoline_area.count;
	PUT(&draft->trampoline_area, 0xff, 0x15);
	put_long(&draft->trampoline_area,
		 all->hook_cell - (draft->trampoline_area.count + sizeof(uint32_t)));
	note_origin(all, 0);
	for (const struct instruction *instruction = first; instruction <= last; instruction++)
		put_moved(all, instruction, instruction->address - first->address);
	/*
	 * This is needed after a trap too, since a signal handler may return to the next
	 * instruction.
	 */
	if (last->kind != INSTRUCTION_CALL && last->kind != INSTRUCTION_JUMP &&
	    last->kind != INSTRUCTION_RETURN)
		put_jump(draft, instruction_end(last));
	note_origin(all, instruction_end(last) - first->address);

	uint8_t jump[X86_64_PATCH_SIZE] = { 0xe9 };

	memcpy(jump + 1, &(uint32_t){ (uint32_t)(all->entry - first->address - sizeof(jump)) },
	       sizeof(uint32_t));
	draft_add_edit(draft, first->address, first->bytes, jump, sizeof(jump), true);
}

/* Pushes the current instruction's byte in the table that lies at this distance from the code. */
static void put_table_byte(byte_buffer *expression, size_t distance)
{
	PUT(expression, DW_OP_breg0 + DWARF_RIP, 0, DW_OP_plus_uconst);
	put_varint(expression, distance);
	PUT(expression, DW_OP_deref_size, 1);
}

static void put_rules(byte_buffer *rules, size_t code_size)
{
	AUTO_FREE byte_buffer stack = { 0 }, address = { 0 };

	put_table_byte(&stack, 2 * code_size);
	PUT(&stack, DW_OP_lit7, DW_OP_shr, DW_OP_lit3, DW_OP_shl, DW_OP_breg0 + DWARF_RSP, 0,
	    DW_OP_plus);
	PUT(rules, DW_CFA_val_expression, DWARF_RSP);
	put_counted(rules, stack.items, stack.count);

	/* The address is the entry, plus the signed displacement before it, plus the origin. */
	PUT(&address, DW_OP_breg0 + DWARF_RIP, 0);
	put_table_byte(&address, code_size);
	PUT(&address, DW_OP_minus, DW_OP_dup, DW_OP_lit4, DW_OP_minus, DW_OP_deref_size, 4);
	PUT(&address, DW_OP_const1u, 32, DW_OP_shl, DW_OP_const1u, 32, DW_OP_shra, DW_OP_plus);
	put_table_byte(&address, 2 * code_size);
	PUT(&address, DW_OP_const1u, ORIGIN_PUSHED - 1, DW_OP_and, DW_OP_plus);
	PUT(rules, DW_CFA_val_expression, DWARF_RIP);
	put_counted(rules, address.items, address.count);
}

void x86_64_add_trampolines(struct draft *draft, const struct prologue *prologues, size_t count)
{
	struct trampolines all = { .draft = draft, .hook_cell = draft_add_hook_cell(draft) };
	AUTO_FREE byte_buffer rules = { 0 };
	struct frames frames = { 0 };

	for (size_t i = 0; i < count; i++)
		put_trampoline(&all, &prologues[i]);

	size_t code_size = all.origins.count;

	put_bytes(&draft->trampoline_area, all.distances.items, code_size);
	put_bytes(&draft->trampoline_area, all.origins.items, code_size);
	vector_deinit(&all.distances);
	vector_deinit(&all.origins);
	put_rules(&rules, code_size);
	frames_begin(&frames, draft, DWARF_RSP, DWARF_RIP);
	frames_add(&frames, draft, all.hook_cell, code_size, &rules);
	frames_finish(&frames, draft);
}
