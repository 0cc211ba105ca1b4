#include "patch/plan_builder.h"

#include <assert.h>

void plan_builder_deinit(struct plan_builder *builder)
{
	vector_deinit(&builder->imports);
	vector_deinit(&builder->edits);
	vector_deinit(&builder->fixups);
	vector_deinit(&builder->hooked);
	vector_deinit(&builder->redirections);
	map_deinit(&builder->redirection_numbers);
	vector_deinit(&builder->area);
}

uint32_t plan_add_cell(struct plan_builder *builder, uint64_t value)
{
	put_bytes(&builder->area, &value, sizeof(value));
	return (uint32_t)(builder->area.count - sizeof(value));
}

uint32_t plan_add_address(struct plan_builder *builder, uint64_t address)
{
	plan_add_fixup(builder, builder->area.count, FTR_FIXUP_ADDRESS);
	return plan_add_cell(builder, address);
}

uint32_t plan_add_hook_cell(struct plan_builder *builder)
{
	plan_add_fixup(builder, builder->area.count, FTR_FIXUP_HOOK);
	return plan_add_cell(builder, 0);
}

void plan_add_fixup(struct plan_builder *builder, size_t offset, enum ftr_fixup_kind kind)
{
	vector_push(&builder->fixups, (struct ftr_fixup){ (uint32_t)offset, kind });
}

size_t plan_align(struct plan_builder *builder)
{
	vector_grow(&builder->area, (builder->area.count + 7) / 8 * 8);
	return builder->area.count;
}

void plan_redirect(struct plan_builder *builder, const struct instruction *instruction,
		   uint32_t cell)
{
	vector_push(&builder->redirections, (struct redirection){ *instruction, cell, false });
	map_put(&builder->redirection_numbers, instruction->address,
		(uint32_t)builder->redirections.count);
}

void plan_add_edit(struct plan_builder *builder, uint64_t address, const uint8_t *before,
		   const uint8_t *after, size_t size, bool ends_in_displacement)
{
	struct ftr_edit edit = { .address = address,
				 .size = (uint8_t)size,
				 .ends_in_displacement = ends_in_displacement };

	assert(size <= FTR_EDIT_SIZE && (!ends_in_displacement || size >= sizeof(uint32_t)));
	memcpy(edit.before, before, size);
	memcpy(edit.after, after, size);
	vector_push(&builder->edits, edit);
}

static void edit_redirections(struct plan_builder *builder)
{
	vector_each(redirection, &builder->redirections) {
		const struct instruction *instruction = &redirection->instruction;
		uint32_t displacement = redirection->cell - (uint32_t)instruction_end(instruction);
		size_t at = instruction->modrm_at + 1U;

		if (!redirection->moved)
			plan_add_edit(builder, instruction->address + at, instruction->bytes + at,
				      (const uint8_t *)&displacement, sizeof(displacement), true);
	}
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct ftr_action *)a)->address,
		       ((const struct ftr_action *)b)->address);
}

static void arrange_actions(struct plan_actions *all)
{
	vector_sort(&all->actions, by_address);
	for (size_t i = 0; i < all->actions.count; i++)
		all->actions.items[i].captures =
			(uint32_t)((all->actions.count - i) * sizeof(struct ftr_action) +
				   all->actions.items[i].captures * sizeof(struct ftr_capture));
}

static struct ftr_plan *seal(byte_buffer bytes)
{
	struct ftr_plan *plan = (struct ftr_plan *)bytes.items;

	assert(ftr_plan_size(plan) == bytes.count);
	plan->checksum = ftr_plan_checksum(plan);
	return plan;
}

#define PUT_ALL(buffer, vector) \
	put_bytes(buffer, (vector)->items, (vector)->count * sizeof(*(vector)->items))

struct ftr_plan *plan_builder_finish(struct plan_builder *builder)
{
	edit_redirections(builder);
	plan_align(builder);

	byte_buffer bytes = { 0 };
	struct ftr_plan header = {
		.flags = builder->flags,
		.imports = (uint32_t)builder->imports.count,
		.edits = (uint32_t)builder->edits.count,
		.fixups = (uint32_t)builder->fixups.count,
		.hooked = (uint32_t)builder->hooked.count,
		.trampoline_area_size = (uint32_t)builder->area.count,
		.unwind_table = builder->unwind_table,
		.count_cells = builder->count_cells,
	};

	put_bytes(&bytes, &header, sizeof(header));
	PUT_ALL(&bytes, &builder->imports);
	PUT_ALL(&bytes, &builder->edits);
	PUT_ALL(&bytes, &builder->fixups);
	PUT_ALL(&bytes, &builder->hooked);
	PUT_ALL(&bytes, &builder->area);
	return seal(bytes);
}

struct ftr_plan *plan_add_actions(struct ftr_plan *plan, struct plan_actions *all)
{
	byte_buffer bytes = { 0 };

	assert(!plan->actions && !plan->captures);
	if (!all->actions.count)
		return plan;
	arrange_actions(all);
	put_bytes(&bytes, plan, ftr_plan_size(plan) - plan->trampoline_area_size);
	PUT_ALL(&bytes, &all->actions);
	PUT_ALL(&bytes, &all->captures);
	put_bytes(&bytes, ftr_plan_trampoline_area(plan), plan->trampoline_area_size);
	free(plan);
	((struct ftr_plan *)bytes.items)->actions = (uint32_t)all->actions.count;
	((struct ftr_plan *)bytes.items)->captures = (uint32_t)all->captures.count;
	return seal(bytes);
}
