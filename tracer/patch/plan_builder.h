/* Collects the parts of a plan, which <ftr/plan.h> describes, and then lays them out. */
#pragma once

#include <ftr/plan.h>

#include "base/bytes.h"
#include "base/map.h"
#include "symbols/decoder.h"

/*
 * On x86-64, a call, jump or load that is to use a cell of the trampoline area in place of its GOT
 * slot.
 */
struct redirection {
	struct instruction instruction;
	uint32_t cell;
	bool moved; /* it is in a trampoline now, so the original needs no edit */
};

/* All zero is empty. */
struct plan_builder {
	uint32_t flags;
	VECTOR(struct ftr_import) imports;
	VECTOR(struct ftr_edit) edits;
	VECTOR(struct ftr_fixup) fixups;
	VECTOR(uint64_t) hooked;
	VECTOR(struct redirection) redirections;
	struct map redirection_numbers; /* by address */

	byte_buffer area;
	uint32_t unwind_table;
	bool counts; /* trampolines are to count, where they can */
	uint32_t count_cells;
};

void plan_builder_deinit(struct plan_builder *builder);

#define PUT(buffer, ...)                                    \
	put_bytes(buffer, (const uint8_t[]){ __VA_ARGS__ }, \
		  sizeof((const uint8_t[]){ __VA_ARGS__ }))

static inline void put_long(byte_buffer *buffer, uint64_t value)
{
	put_bytes(buffer, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

static inline void set_long(byte_buffer *buffer, size_t at, uint64_t value)
{
	memcpy(buffer->items + at, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

/* Each appends a word to the trampoline area, and returns its offset. */
uint32_t plan_add_cell(struct plan_builder *builder, uint64_t value);
uint32_t plan_add_address(struct plan_builder *builder, uint64_t address); /* in the file */
uint32_t plan_add_hook_cell(struct plan_builder *builder);

void plan_add_fixup(struct plan_builder *builder, size_t offset, enum ftr_fixup_kind kind);

/* Pads the trampoline area to a whole word, and returns its size. */
size_t plan_align(struct plan_builder *builder);

void plan_redirect(struct plan_builder *builder, const struct instruction *instruction,
		   uint32_t cell);

/* Adds an edit that changes the file's bytes at the address from before to after. */
void plan_add_edit(struct plan_builder *builder, uint64_t address, const uint8_t *before,
		   const uint8_t *after, size_t size, bool ends_in_displacement);

/* Returns the plan, which has no actions, and which the caller frees. */
struct ftr_plan *plan_builder_finish(struct plan_builder *builder);

struct plan_actions {
	VECTOR(struct ftr_action) actions; /* in any order; their captures are indexes */
	VECTOR(struct ftr_capture) captures;
};

/* Takes over a plan that has no actions, and returns one that has these. They are rearranged. */
struct ftr_plan *plan_add_actions(struct ftr_plan *plan, struct plan_actions *all);
