#include "symbols/inlined.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbols/debug_info.h"
#include "symbols/dies.h"

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_MATCHES,
	VERDICT_DIFFERS,
};

struct search {
	const struct pattern *pattern;
	struct map verdicts; /* by the address of a function's abstract entry */
	VECTOR(Dwarf_Die) hosts; /* in the present unit */
	inlined_found *found;
	void *context;
};

static void consider(struct search *search, Dwarf_Die *copy, Dwarf_Die *host)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (!dwarf_formref_die(dwarf_attr(copy, DW_AT_abstract_origin, &attribute), &origin))
		return;

	uint32_t verdict = map_get(&search->verdicts, (uintptr_t)origin.addr);

	if (verdict == VERDICT_UNKNOWN) {
		verdict = die_matches(search->pattern, &origin) ? VERDICT_MATCHES : VERDICT_DIFFERS;
		map_put(&search->verdicts, (uintptr_t)origin.addr, verdict);
	}
	if (verdict == VERDICT_MATCHES && *die_symbol(host))
		search->found(search->context, die_symbol(&origin), die_symbol(host));
}

static uint32_t visit(void *context, Dwarf_Die *die, bool is_inlined, uint32_t host)
{
	struct search *search = context;

	if (!is_inlined) {
		vector_push(&search->hosts, *die);
		return (uint32_t)search->hosts.count;
	}
	if (host)
		consider(search, die, &search->hosts.items[host - 1]);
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
	map_deinit(&search.verdicts);
	vector_deinit(&search.hosts);
}
