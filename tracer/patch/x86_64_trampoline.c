/*
 * A trampoline is:
 *
 *	.long function - .; call *hook(%rip); FTR_AFTER_HOOK; the moved instructions; jmp back
 *
 * Under a budget it has a struct ftr_counting_head, and the patch leads to the label "count":
 *
 *	head; hook: call *hook(%rip); FTR_AFTER_HOOK; jmp moved; slow: pop %rax; jmp hook
 *	count: push %rax; if tracing is on, count the call or else go to slow; pop %rax
 *	moved: the moved instructions; jmp back
 *
 * One FDE covers all trampolines. It finds the original of the current instruction by two tables,
 * each with a byte for each byte of code: the distance back to the trampoline's entry, and the
 * origin, which is the original instruction's offset from the patch.
 */
#include <assert.h>
#include <dwarf.h>
#include <ftr/x86_64_hook.h>

#include "patch/eh_frame.h"
#include "patch/x86_64.h"

/*
 * In an origin, above the offset from the patch: one word has been pushed, such as a moved call's
 * return address.
 */
#define ORIGIN_PUSHED 0x80
#define DWARF_RSP 7
#define DWARF_RIP 16
#define MODRM_OPERATION 0x38
#define MODRM_JUMP 0x20

struct trampolines {
	struct plan_builder *builder;
	uint32_t hook_cell; /* the tables describe the bytes from here on */
	byte_buffer distances, origins;
	size_t entry; /* of the current trampoline */
};

/* Points a displacement in the last instruction at an address in the file. */
static void aim_at_file(struct plan_builder *builder, size_t at, uint64_t address)
{
	set_long(&builder->area, at, address - builder->area.count);
	plan_add_fixup(builder, at, FTR_FIXUP_DISPLACEMENT);
}

static void put_displacement(struct plan_builder *builder, uint64_t address)
{
	put_long(&builder->area, 0);
	aim_at_file(builder, builder->area.count - sizeof(uint32_t), address);
}

static void put_jump(struct plan_builder *builder, uint64_t address)
{
	PUT(&builder->area, 0xe9);
	put_displacement(builder, address);
}

/* Gives this origin to the code that has been added since the last call. */
static void note_origin(struct trampolines *all, uint64_t origin)
{
	for (size_t at = all->hook_cell + all->origins.count; at < all->builder->area.count; at++) {
		assert(at - all->entry <= UINT8_MAX || at < all->entry);
		vector_push(&all->distances, (uint8_t)(at - all->entry));
		vector_push(&all->origins, (uint8_t)origin);
	}
}

static void put_copy(struct plan_builder *builder, const struct instruction *instruction)
{
	size_t displacement = builder->area.count + instruction->modrm_at + 1;
	uint32_t number = map_get(&builder->redirection_numbers, instruction->address);

	put_bytes(&builder->area, instruction->bytes, instruction->size);
	if (number) {
		struct redirection *redirection = &builder->redirections.items[number - 1];

		redirection->moved = true;
		set_long(&builder->area, displacement, redirection->cell - builder->area.count);
	} else if (instruction->memory) {
		aim_at_file(builder, displacement, instruction->memory);
	}
}

/* The callee must return to the function itself, where unwinders and the recorder expect it to. */
static void put_call(struct trampolines *all, const struct instruction *call, uint64_t origin)
{
	struct plan_builder *builder = all->builder;

	PUT(&builder->area, 0xff, 0x35, 0, 0, 0, 0); /* push address(%rip) */
	note_origin(all, origin);

	size_t jump = builder->area.count;

	if (call->target) {
		put_jump(builder, call->target);
	} else {
		put_copy(builder, call);

		uint8_t *modrm = &builder->area.items[jump + call->modrm_at];

		*modrm = (*modrm & ~MODRM_OPERATION) | MODRM_JUMP;
	}
	set_long(&builder->area, jump - sizeof(uint32_t), builder->area.count - jump);
	plan_add_address(builder, instruction_end(call));
	note_origin(all, origin | ORIGIN_PUSHED);
}

static void put_branch(struct plan_builder *builder, const struct instruction *branch)
{
	const uint8_t *end = branch->bytes + branch->size;
	bool is_near = branch->size >= 6 && end[-6] == 0x0f;

	PUT(&builder->area, 0x0f, 0x80 | ((is_near ? end[-5] : end[-2]) & 0x0f));
	put_displacement(builder, branch->target);
}

static void put_moved(struct trampolines *all, const struct instruction *instruction,
		      uint64_t origin)
{
	struct plan_builder *builder = all->builder;

	if (instruction->kind == INSTRUCTION_CALL)
		put_call(all, instruction, origin);
	else if (instruction->kind == INSTRUCTION_BRANCH)
		put_branch(builder, instruction);
	else if (instruction->target)
		put_jump(builder, instruction->target);
	else if (instruction->kind != INSTRUCTION_NOP)
		put_copy(builder, instruction);
	note_origin(all, origin);
}

static void put_hook_call(struct trampolines *all, uint64_t function)
{
	struct plan_builder *builder = all->builder;

	put_displacement(builder, function);
	all->entry = builder->area.count;
	PUT(&builder->area, 0xff, 0x15);
	put_long(&builder->area, all->hook_cell - (builder->area.count + sizeof(uint32_t)));
	PUT(&builder->area, FTR_AFTER_HOOK);
	note_origin(all, 0);
}

/* Appends a short jump whose target is set later, and returns the offset of its end. */
static size_t put_short_jump(byte_buffer *area, uint8_t opcode)
{
	PUT(area, opcode, 0);
	return area->count;
}

static void aim_short_jump(byte_buffer *area, size_t end, size_t target)
{
	area->items[end - 1] = (uint8_t)(target - end);
}

/* With its bytes back, a function would make its library calls past their thunks. */
static bool has_redirection(const struct plan_builder *builder, const struct moved_code *prologue)
{
	for (size_t i = 0; i < prologue->count; i++)
		if (map_get(&builder->redirection_numbers, prologue->instructions[i].address))
			return true;
	return false;
}

/* Appends all that comes before the moved instructions, and returns the offset of "count". */
static size_t put_counting(struct trampolines *all, const struct moved_code *prologue)
{
	struct plan_builder *builder = all->builder;
	byte_buffer *area = &builder->area;
	const size_t cell = -sizeof(uint64_t) * ++builder->count_cells;

	put_bytes(area, prologue->instructions->bytes, X86_64_PATCH_SIZE);
	PUT(area, !has_redirection(builder, prologue));
	put_long(area, cell - (area->count + 2 * sizeof(uint32_t)));
	put_hook_call(all, prologue->instructions->address);

	const size_t after_hook = put_short_jump(area, 0xeb), slow = area->count;

	note_origin(all, 0);
	PUT(area, 0x58); /* pop %rax */
	note_origin(all, ORIGIN_PUSHED);
	aim_short_jump(area, put_short_jump(area, 0xeb), all->entry);

	const size_t count = area->count;

	PUT(area, 0x50); /* push %rax */
	note_origin(all, 0);
	PUT(area, 0xa1); /* mov toggles, %eax */
	plan_add_fixup(builder, area->count, FTR_FIXUP_TOGGLES);
	plan_add_cell(builder, 0);
	PUT(area, 0xa8, 1); /* test $1, %al */

	const size_t if_off = put_short_jump(area, 0x75);

	PUT(area, 0x64, 0x48, 0x8b, 0x04, 0x25); /* mov %fs:link, %rax */
	plan_add_fixup(builder, area->count, FTR_FIXUP_COUNTS);
	put_long(area, 0);
	PUT(area, 0x48, 0x8b, 0x00, 0x48, 0x85, 0xc0); /* mov (%rax), %rax; test %rax, %rax */
	aim_short_jump(area, put_short_jump(area, 0x74), slow);
	PUT(area, 0x48, 0x03, 0x05); /* add cell(%rip), %rax */
	put_long(area, cell - (area->count + sizeof(uint32_t)));
	PUT(area, 0x83, 0x38, 0); /* cmpl $0, (%rax) */
	aim_short_jump(area, put_short_jump(area, 0x7e), slow);
	PUT(area, 0x48, 0xff, 0x08); /* decq (%rax) */
	aim_short_jump(area, if_off, area->count);
	PUT(area, 0x58); /* pop %rax */
	note_origin(all, ORIGIN_PUSHED);
	aim_short_jump(area, after_hook, area->count);
	return count;
}

static void put_trampoline(struct trampolines *all, const struct moved_code *prologue)
{
	struct plan_builder *builder = all->builder;
	const struct instruction *first = prologue->instructions,
				 *last = first + prologue->count - 1;

	if (!builder->counts)
		put_hook_call(all, first->address);

	const size_t start = builder->counts ? put_counting(all, prologue) : all->entry;
	uint8_t moved[X86_64_PATCH_SIZE] = { 0 };

	for (const struct instruction *instruction = first; instruction <= last; instruction++) {
		const uint64_t origin = instruction->address - first->address;

		moved[origin] = (uint8_t)(builder->area.count - start);
		put_moved(all, instruction, origin);
	}
	/*
	 * This is needed after a trap too, since a signal handler may return to the next
	 * instruction.
	 */
	if (last->kind != INSTRUCTION_CALL && last->kind != INSTRUCTION_JUMP &&
	    last->kind != INSTRUCTION_RETURN)
		put_jump(builder, instruction_end(last));
	note_origin(all, instruction_end(last) - first->address);

	uint8_t jump[X86_64_PATCH_SIZE] = { 0xe9 };

	memcpy(jump + 1, &(uint32_t){ (uint32_t)(start - first->address - sizeof(jump)) },
	       sizeof(uint32_t));
	plan_add_edit(builder, first->address, first->bytes, jump, sizeof(jump), true);
	memcpy(vector_last(&builder->edits).moved, moved, sizeof(moved));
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

void x86_64_add_trampolines(struct plan_builder *builder, const struct moved_code *prologues,
			    size_t count)
{
	struct trampolines all = { .builder = builder, .hook_cell = plan_add_hook_cell(builder) };
	AUTO_FREE byte_buffer rules = { 0 };
	struct eh_frame frames = { 0 };

	for (size_t i = 0; i < count; i++)
		put_trampoline(&all, &prologues[i]);

	size_t code_size = all.origins.count;

	put_bytes(&builder->area, all.distances.items, code_size);
	put_bytes(&builder->area, all.origins.items, code_size);
	vector_deinit(&all.distances);
	vector_deinit(&all.origins);
	put_rules(&rules, code_size);
	eh_frame_begin(&frames, builder, DWARF_RSP, DWARF_RIP);
	eh_frame_add(&frames, builder, all.hook_cell, code_size, &rules);
	eh_frame_finish(&frames, builder);
}
