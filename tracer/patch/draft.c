#include "patch/draft.h"

void draft_deinit(struct draft *draft)
{
	vector_deinit(&draft->imports);
	vector_deinit(&draft->edits);
	vector_deinit(&draft->fixups);
	vector_deinit(&draft->hooked);
	vector_deinit(&draft->actions);
	vector_deinit(&draft->captures);
	vector_deinit(&draft->redirections);
	map_deinit(&draft->redirection_numbers);
	vector_deinit(&draft->trampoline_area);
}

uint32_t draft_add_cell(struct draft *draft, uint64_t value)
{
	put_bytes(&draft->trampoline_area, &value, sizeof(value));
	return (uint32_t)(draft->trampoline_area.count - sizeof(value));
}

uint32_t draft_add_address(struct draft *draft, uint64_t address)
{
	draft_add_fixup(draft, draft->trampoline_area.count, FTR_FIXUP_ADDRESS);
	return draft_add_cell(draft, address);
}

uint32_t draft_add_hook_cell(struct draft *draft)
{
	draft_add_fixup(draft, draft->trampoline_area.count, FTR_FIXUP_HOOK);
	return draft_add_cell(draft, 0);
}

void draft_add_fixup(struct draft *draft, size_t offset, enum ftr_fixup_kind kind)
{
	vector_push(&draft->fixups, (struct ftr_fixup){ (uint32_t)offset, kind });
}

size_t draft_align(struct draft *draft)
{
	vector_grow(&draft->trampoline_area, (draft->trampoline_area.count + 7) / 8 * 8);
	return draft->trampoline_area.count;
}

void draft_redirect(struct draft *draft, const struct instruction *instruction, uint32_t cell)
{
	vector_push(&draft->redirections, (struct redirection){ *instruction, cell, false });
	map_put(&draft->redirection_numbers, instruction->address,
		(uint32_t)draft->redirections.count);
}

void draft_add_edit(struct draft *draft, uint64_t address, const uint8_t *before,
		    const uint8_t *after, size_t size, bool ends_in_displacement)
{
	struct ftr_edit edit = { .address = address,
				 .size = (uint32_t)size,
				 .ends_in_displacement = ends_in_displacement };

	memcpy(edit.before, before, size);
	memcpy(edit.after, after, size);
	vector_push(&draft->edits, edit);
}

static void edit_redirections(struct draft *draft)
{
	vector_each(redirection, &draft->redirections) {
		const struct instruction *instruction = &redirection->instruction;
		uint32_t displacement = redirection->cell - (uint32_t)instruction_end(instruction);
		size_t at = instruction->modrm_at + 1U;

		if (!redirection->moved)
			draft_add_edit(draft, instruction->address + at, instruction->bytes + at,
				       (const uint8_t *)&displacement, sizeof(displacement), true);
	}
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct ftr_action *)a)->address,
		       ((const struct ftr_action *)b)->address);
}

static void arrange_actions(struct draft *draft)
{
	vector_sort(&draft->actions, by_address);
	for (size_t i = 0; i < draft->actions.count; i++)
		draft->actions.items[i].captures =
			(uint32_t)((draft->actions.count - i) * sizeof(struct ftr_action) +
				   draft->actions.items[i].captures * sizeof(struct ftr_capture));
}

#define PUT_ALL(buffer, vector) \
	put_bytes(buffer, (vector)->items, (vector)->count * sizeof(*(vector)->items))

struct ftr_plan *draft_finish(struct draft *draft)
{
	edit_redirections(draft);
	arrange_actions(draft);
	draft_align(draft);

	byte_buffer bytes = { 0 };
	struct ftr_plan header = {
		.flags = draft->flags,
		.imports = (uint32_t)draft->imports.count,
		.edits = (uint32_t)draft->edits.count,
		.fixups = (uint32_t)draft->fixups.count,
		.hooked = (uint32_t)draft->hooked.count,
		.actions = (uint32_t)draft->actions.count,
		.captures = (uint32_t)draft->captures.count,
		.trampoline_area_size = (uint32_t)draft->trampoline_area.count,
		.unwind_table = draft->unwind_table,
	};

	put_bytes(&bytes, &header, sizeof(header));
	PUT_ALL(&bytes, &draft->imports);
	PUT_ALL(&bytes, &draft->edits);
	PUT_ALL(&bytes, &draft->fixups);
	PUT_ALL(&bytes, &draft->hooked);
	PUT_ALL(&bytes, &draft->actions);
	PUT_ALL(&bytes, &draft->captures);
	PUT_ALL(&bytes, &draft->trampoline_area);

	struct ftr_plan *plan = (struct ftr_plan *)bytes.items;

	plan->checksum = ftr_plan_checksum(plan);
	return plan;
}
