#include "symbols/dies.h"

#include <string.h>

/* An entry whose children are still to be seen. */
struct parent {
	Dwarf_Die die;
	uint32_t mark;
};

const char *die_symbol(Dwarf_Die *function)
{
	return die_string(function, DW_AT_linkage_name) ?: die_string(function, DW_AT_name) ?: "";
}

static bool symbol_matches(const struct pattern *pattern, const char *symbol)
{
	CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = symbol };
	const char *colon = strrchr(pattern->text, ':');

	/*
	 * gcc gives a static C++ function no linkage name, so only the last part of its name is
	 * known.
	 */
	if (pattern->kind == PATTERN_PLAIN && colon && !strcmp(colon + 1, spellings.symbol))
		return true;
	return *spellings.symbol && pattern_matches(pattern, &spellings);
}

bool die_matches(const struct pattern *pattern, struct map *cache, Dwarf_Die *function)
{
	const char *symbol = die_symbol(function);

	if (!map_get(cache, (uintptr_t)symbol))
		map_put(cache, (uintptr_t)symbol, 1 + symbol_matches(pattern, symbol));
	return map_get(cache, (uintptr_t)symbol) > 1;
}

/* Fortran's modules are its namespaces. */
bool tag_is_namespace(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module;
}

/* Rust's methods, and gcc's lambdas, are defined inside their types. */
static bool may_hold_functions(int tag)
{
	return tag_is_namespace(tag) || tag_is_class(tag) || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_enumeration_type;
}

void dies_walk(const Dwarf_Die *unit, die_visitor *visit, void *context)
{
	AUTO_FREE VECTOR(struct parent) pending = { 0 };

	vector_push(&pending, (struct parent){ .die = *unit });
	while (pending.count) {
		struct parent parent = pending.items[--pending.count];
		Dwarf_Die die;

		for (int end = dwarf_child(&parent.die, &die); !end;
		     end = dwarf_siblingof(&die, &die)) {
			int tag = dwarf_tag(&die);
			bool is_inlined = tag == DW_TAG_inlined_subroutine;
			uint32_t mark = parent.mark;

			if (is_inlined || tag == DW_TAG_subprogram)
				mark = visit(context, &die, is_inlined, mark);
			else if (!may_hold_functions(tag))
				continue;
			vector_push(&pending, (struct parent){ die, mark });
		}
	}
}
