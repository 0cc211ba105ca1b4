#include "values/dwarf/debug_index.h"

#include "base/map.h"
#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/dies.h"
#include "symbols/function_scan.h"

#define MAX_DEPTH 64
#define AMBIGUOUS UINT32_MAX

/* Linkers give discarded code the address 0 or 1. */
#define LOWEST_ADDRESS 2

enum index_level {
	NOT_INDEXED,
	NAMESPACES_INDEXED,
	ALL_INDEXED, /* with the lambdas, local classes and nested functions inside functions */
};

struct unit {
	Dwarf_Die die;
	enum index_level indexed;
};

struct unit_range {
	uint64_t start, end;
	size_t unit;
};

struct debug_index {
	Dwarf *dwarf;
	Dwarf_Addr bias;
	VECTOR(struct unit) units;
	VECTOR(struct unit_range) ranges;
	VECTOR(Dwarf_Die) dies;
	/* These map addresses, and hashes of full names, to positions in dies, counted from 1. */
	struct map functions, definitions, typedefs;
	bool has_definitions;
};

static int by_start(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->unit, a->unit);
}

struct debug_index *debug_index_create(struct binary *binary)
{
	struct debug_index *index = NEW(struct debug_index);
	Dwarf *dwarf = index->dwarf = debug_info_of(binary, &index->bias);
	Dwarf_Die die, split;
	uint8_t kind;

	for (Dwarf_CU *at = NULL;
	     dwarf && !dwarf_get_units(dwarf, at, &at, NULL, &kind, &die, &split);) {
		Dwarf_Addr base, start, end;

		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;)
			if (start >= LOWEST_ADDRESS && start < end)
				vector_push(&index->ranges,
					    (struct unit_range){ start, end, index->units.count });
		vector_push(
			&index->units,
			(struct unit){ .die = kind == DW_UT_skeleton && split.addr ? split : die });
	}
	vector_sort(&index->ranges, by_start);
	return index;
}

void debug_index_destroy(struct debug_index *index)
{
	if (!index)
		return;
	vector_deinit(&index->units);
	vector_deinit(&index->ranges);
	vector_deinit(&index->dies);
	map_deinit(&index->functions);
	map_deinit(&index->definitions);
	map_deinit(&index->typedefs);
	free(index);
}

static bool add_function(void *context, Dwarf_Die *die)
{
	struct debug_index *index = context;
	Dwarf_Addr base, start, end;

	/* A function with a cold part lists the part with its entry first. */
	if (dwarf_ranges(die, 0, &base, &start, &end) > 0 && !map_get(&index->functions, start)) {
		vector_push(&index->dies, *die);
		map_put(&index->functions, start, (uint32_t)index->dies.count);
	}
	return true;
}

static struct unit *unit_at(const struct debug_index *index, uint64_t address)
{
	const struct unit_range *range = index->ranges.items;

	if (!index->ranges.count)
		return NULL;
	for (size_t left = index->ranges.count; left > 1; left -= left / 2)
		range += range[left / 2].start <= address ? left / 2 : 0;
	return address >= range->start && address < range->end ? &index->units.items[range->unit] :
								 NULL;
}

/* gcc gives no address to a function that it has found to be a copy of another. */
static bool find_by_name(Dwarf_Die *unit, const char *name, Dwarf_Die *function)
{
	die_each_child(child, unit) {
		if (dwarf_tag(child) != DW_TAG_subprogram ||
		    dwarf_hasattr(child, DW_AT_declaration) || dwarf_hasattr(child, DW_AT_low_pc) ||
		    dwarf_hasattr(child, DW_AT_ranges))
			continue;

		const char *linked = die_string(child, DW_AT_linkage_name);

		if (!strcmp(linked ?: die_name(child), name))
			return *function = *child, true;
	}
	return false;
}

bool debug_index_function(struct debug_index *index, uint64_t address, const char *name,
			  struct debug_function *function)
{
	uint64_t entry = address - index->bias;
	struct unit *unit = unit_at(index, entry);
	uint32_t number;

	while (!(number = map_get(&index->functions, entry)) && unit &&
	       unit->indexed != ALL_INDEXED)
		scan_functions(&unit->die, ++unit->indexed == ALL_INDEXED, add_function, index);
	*function = (struct debug_function){ .entry = entry };
	if (number)
		function->die = index->dies.items[number - 1];
	else if (!unit || !*name || !find_by_name(&unit->die, name, &function->die))
		return false;
	return dwarf_diecu(&function->die, &function->unit, NULL, NULL);
}

/* FNV-1a, continued from the scope's hash. The name's terminator is hashed too. */
static uint64_t hash_name(uint64_t scope, const char *name)
{
	do
		scope = (scope ^ (uint8_t)*name) * 0x100000001b3;
	while (*name++);
	return scope;
}

static void add_definition(struct debug_index *index, Dwarf_Die *die, uint64_t hash)
{
	uint32_t known = map_get(&index->definitions, hash);

	if (!known) {
		vector_push(&index->dies, *die);
		map_put(&index->definitions, hash, (uint32_t)index->dies.count);
	} else if (known != AMBIGUOUS) {
		Dwarf_Die *other = &index->dies.items[known - 1];

		/* C lets each unit have a struct of its own under one name. */
		if (dwarf_bytesize(die) != dwarf_bytesize(other) ||
		    die_number(die, DW_AT_decl_line, 0) != die_number(other, DW_AT_decl_line, 0))
			map_put(&index->definitions, hash, AMBIGUOUS);
	}
}

static void add_typedef(struct debug_index *index, Dwarf_Die *die, uint64_t hash)
{
	if (map_get(&index->typedefs, hash))
		return;
	vector_push(&index->dies, *die);
	map_put(&index->typedefs, hash, (uint32_t)index->dies.count);
}

static void add_definitions(struct debug_index *index, Dwarf_Die *scope, uint64_t scope_hash,
			    unsigned depth)
{
	die_each_child(child, scope) {
		int tag = dwarf_tag(child);

		if (tag == DW_TAG_typedef)
			add_typedef(index, child, hash_name(scope_hash, die_name(child)));
		if ((!tag_is_namespace(tag) && !tag_is_class(tag)) || !*die_name(child) ||
		    dwarf_hasattr(child, DW_AT_specification))
			continue;

		uint64_t hash = hash_name(scope_hash, die_name(child));

		if (dwarf_hasattr(child, DW_AT_byte_size))
			add_definition(index, child, hash);
		if (depth < MAX_DEPTH)
			add_definitions(index, child, hash, depth + 1);
	}
}

static void add_all_definitions(struct debug_index *index)
{
	/* dwz moves the types that several binaries have into a file of their own. */
	Dwarf *common = dwarf_getalt(index->dwarf);
	Dwarf_Die die;

	vector_each(unit, &index->units)
		add_definitions(index, &unit->die, 0, 0);
	for (Dwarf_CU *at = NULL;
	     common && !dwarf_get_units(common, at, &at, NULL, NULL, &die, NULL);)
		add_definitions(index, &die, 0, 0);
	index->has_definitions = true;
}

/* Moves from a scope to the child of it that is the entry, or that holds the entry. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *die)
{
	Dwarf_Die holder = { 0 };

	die_each_child(child, scope) {
		if ((const char *)child->addr > (const char *)die->addr)
			break;
		holder = *child;
	}
	*scope = holder;
	return holder.addr;
}

bool find_parent(Dwarf_Die *die, Dwarf_Die *parent)
{
	if (!dwarf_diecu(die, parent, NULL, NULL))
		return false;
	for (Dwarf_Die scope = *parent; step_towards(&scope, die); *parent = scope)
		if (scope.addr == die->addr)
			return true;
	return false;
}

bool debug_index_definition(struct debug_index *index, Dwarf_Die *declaration,
			    Dwarf_Die *definition)
{
	uint64_t hash = 0;
	Dwarf_Die scope;

	if (!dwarf_diecu(declaration, &scope, NULL, NULL))
		return false;
	while (scope.addr != declaration->addr && step_towards(&scope, declaration))
		hash = hash_name(hash, die_name(&scope));
	if (!index->has_definitions)
		add_all_definitions(index);

	uint32_t number = map_get(&index->definitions, hash);

	if (!scope.addr || !number || number == AMBIGUOUS)
		return false;
	*definition = index->dies.items[number - 1];
	return true;
}

bool debug_index_type(struct debug_index *index, const char *name, Dwarf_Die *definition)
{
	AUTO_FREE char *copy = text_copy(name);
	uint64_t hash = 0;

	for (char *rest = copy, *part; (part = strsep(&rest, ":"));)
		hash = *part ? hash_name(hash, part) : hash;
	if (!index->has_definitions && index->dwarf)
		add_all_definitions(index);

	const uint32_t number =
		map_get(&index->definitions, hash) ?: map_get(&index->typedefs, hash);

	if (!number || number == AMBIGUOUS)
		return false;
	*definition = index->dies.items[number - 1];
	return true;
}
