#include "symbols/inlined.h"

#include <dwarf.h>

#include "base/map.h"

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_MATCHES,
	VERDICT_DIFFERS,
};

struct search {
	const struct pattern *pattern;
	struct map verdicts; /* by the address of a function's abstract entry */
	inlined_found *found;
	void *context;
};

/* An entry whose children are still to be seen. */
struct scope {
	Dwarf_Die die;
	Dwarf_Die host; /* all zero outside functions */
};

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *symbol_of(Dwarf_Die *die)
{
	return string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_name) ?: "";
}

static bool matches(const struct pattern *pattern, Dwarf_Die *function)
{
	CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = symbol_of(function) };
	const char *colon = strrchr(pattern->text, ':');

	/* gcc gives a static C++ function no linkage name, so only its last part is at hand. */
	if (pattern->kind == PATTERN_PLAIN && colon && !strcmp(colon + 1, spellings.symbol))
		return true;
	return *spellings.symbol && pattern_matches(pattern, &spellings);
}

static void consider(struct search *search, Dwarf_Die *copy, Dwarf_Die *host)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (!dwarf_formref_die(dwarf_attr(copy, DW_AT_abstract_origin, &attribute), &origin))
		return;

	uint32_t verdict = map_get(&search->verdicts, (uintptr_t)origin.addr);

	if (verdict == VERDICT_UNKNOWN) {
		verdict = matches(search->pattern, &origin) ? VERDICT_MATCHES : VERDICT_DIFFERS;
		map_put(&search->verdicts, (uintptr_t)origin.addr, verdict);
	}
	if (verdict == VERDICT_MATCHES && *symbol_of(host))
		search->found(search->context, symbol_of(&origin), symbol_of(host));
}

/* Rust's methods, and gcc's lambdas, are defined inside their types. */
static bool may_hold_code(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static void walk(struct search *search, const Dwarf_Die *unit)
{
	AUTO_FREE VECTOR(struct scope) pending = { 0 };

	vector_push(&pending, (struct scope){ .die = *unit });
	while (pending.count) {
		struct scope scope = pending.items[--pending.count];
		Dwarf_Die die;

		for (int end = dwarf_child(&scope.die, &die); !end;
		     end = dwarf_siblingof(&die, &die)) {
			int tag = dwarf_tag(&die);

			if (tag == DW_TAG_inlined_subroutine && scope.host.addr)
				consider(search, &die, &scope.host);
			if (may_hold_code(tag))
				vector_push(&pending,
					    (struct scope){ die, tag == DW_TAG_subprogram ?
									 die :
									 scope.host });
		}
	}
}

void inlined_find(struct binary *binary, const struct pattern *pattern, inlined_found *found,
		  void *context)
{
	struct search search = { .pattern = pattern, .found = found, .context = context };
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &bias);
	Dwarf_CU *unit = NULL;
	Dwarf_Die root, split;
	uint8_t type;

	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &root, &split)) {
		if (type == DW_UT_compile)
			walk(&search, &root);
		else if (type == DW_UT_skeleton && split.addr)
			walk(&search, &split);
	}
	map_deinit(&search.verdicts);
}
