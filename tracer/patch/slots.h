/*
 * Searches for calls through GOT slots that may also give a function's address. Such a slot keeps
 * its value, and the calls go through a cell of the trampoline area instead.
 *
 * On x86-64 a load from the slot is redirected too, if its register is only ever called: clang and
 * rustc hoist such loads out of loops.
 */
#pragma once

#include "patch/patcher.h"
#include "symbols/unwind.h"

struct landing_table {
	landing_list landings; /* in order, and apart */
	bool is_readable;
};

struct slot_search {
	struct plan_builder *builder;
	struct binary *binary;
	struct map numbers; /* of candidates, by slot */
	VECTOR(struct ftr_import) candidates;
	uint64_t lowest, highest; /* of the slots */
	struct decoder decoder;
	struct unwind_table unwind;
	/* By FDE. One function's loads are followed through the same few parts again and again. */
	KEYED_VECTOR(struct landing_table) landing_tables;
	struct symtab symtab; /* read when it is first needed */
	bool has_symtab;
	struct map cells; /* one more than each cell's offset, by slot */
};

void slot_search_init(struct slot_search *search, struct plan_builder *builder,
		      struct binary *binary);
void slot_search_deinit(struct slot_search *search);

void slot_search_add(struct slot_search *search, const struct ftr_import *import);

static inline bool slot_is_sought(const struct slot_search *search, uint64_t slot)
{
	return slot && map_get(&search->numbers, slot);
}

/* The offset of a sought slot's cell. Asking for it puts the import in the plan. */
uint32_t slot_cell(struct slot_search *search, uint64_t slot);

/* Reads the entry's table only once until it is forgotten. Valid until the next call. */
const struct landing_table *slot_search_landings(struct slot_search *search,
						 const struct unwind_entry *entry);
void slot_search_forget_landings(struct slot_search *search);

/* The function or PLT around the address. Its size is 0 if there is none. */
struct function_code slot_search_function(struct slot_search *search, uint64_t address);
