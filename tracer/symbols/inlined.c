#include "symbols/inlined.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbols/debug_info.h"
#include "symbols/dies.h"

struct search {
	const struct pattern *pattern;
	struct map matches; /* see die_matches */
	VECTOR(Dwarf_Die) hosts; /* in the present unit */
	inlined_found *found;
	void *context;
};

static uint32_t visit(void *context, Dwarf_Die *die, bool is_inlined, uint32_t host)
{
	struct search *search = context;

	if (!is_inlined) {
		vector_push(&search->hosts, *die);
		return (uint32_t)search->hosts.count;
	}

	Dwarf_Die *outermost = host ? &search->hosts.items[host - 1] : NULL;

	if (outermost && dwarf_hasattr(die, DW_AT_abstract_origin) &&
	    die_matches(search->pattern, &search->matches, die) && *die_symbol(outermost))
		search->found(search->context, die_symbol(die), die_symbol(outermost));
	return host;
}

void inlined_find(struct binary *binary, const struct pattern *pattern, inlined_found *found,
		  void *context)
{
	struct search search = { .pattern = pattern, .found = found, .context = context };
	Dwarf_Addr bias;
	Dwarf *dwarf = debug_info_of(binary, &bias);
	Dwarf_CU *unit = NULL;
	Dwarf_Die root, split;
	uint8_t type;

	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &root, &split)) {
		if (type == DW_UT_compile)
			dies_walk(&root, visit, &search);
		else if (type == DW_UT_skeleton && split.addr)
			dies_walk(&split, visit, &search);
		search.hosts.count = 0;
	}
	map_deinit(&search.matches);
	vector_deinit(&search.hosts);
}
