#include "symbols/definitions.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbols/function_scan.h"
#include "symbols/line_header.h"

struct search {
	struct line_query *queries, *end;
	definition_found *found;
	void *context;
	Dwarf_Die unit; /* the skeleton, if the unit is split */
	Dwarf_Die body; /* the entry that holds the functions */
	size_t unseen; /* how many of the unit's queries are unanswered */
	VECTOR(struct line_header) headers;
	struct map header_numbers; /* by the address of their units */
};

static size_t count_functions(const struct search *search)
{
	Dwarf_Die unit = search->unit;
	Dwarf_Addr base, start, end;
	size_t count = 0;

	/* The linker leaves discarded functions at address 0, or 1. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;)
		for (struct line_query *query =
			     line_query_from(search->queries, search->end, start);
		     start > 1 && query < search->end && query->address < end; query++)
			count += query->is_function && !query->line;
	return count;
}

/* This avoids dwarf_getsrcfiles, which runs the whole line program in older versions of libdw. */
static struct line_header read_header(Dwarf_Die *unit)
{
	const struct line_sections sections = line_sections_of(dwarf_cu_getdwarf(unit->cu));
	struct line_header header = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (!dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		line_header_init(&header, &sections, offset,
				 dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)));
	return header;
}

static const char *file_of(struct search *search, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit = search->unit;
	Dwarf_Word file;

	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &file))
		return NULL;
	/* After link-time optimisation or dwz, the attribute is in another unit than the code. */
	if (attribute.cu != search->body.cu &&
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	if (!map_get(&search->header_numbers, (uintptr_t)unit.addr)) {
		vector_push(&search->headers, read_header(&unit));
		map_put(&search->header_numbers, (uintptr_t)unit.addr,
			(uint32_t)search->headers.count);
	}
	return line_header_path(
		&search->headers.items[map_get(&search->header_numbers, (uintptr_t)unit.addr) - 1],
		file);
}

static void answer(struct search *search, struct line_query *query, Dwarf_Die *function)
{
	const char *path = file_of(search, function);
	int line;

	if (!path || dwarf_decl_line(function, &line) || line <= 0)
		return;
	search->found(search->context, query, path, (uint32_t)line);
	search->unseen -= search->unseen != 0;
}

/* A cold part is a function to the symbol table, and one more range to DWARF. */
static bool visit(void *context, Dwarf_Die *function)
{
	struct search *search = context;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
		for (struct line_query *query =
			     line_query_from(search->queries, search->end, start);
		     start > 1 && query < search->end && query->address == start; query++)
			if (query->is_function && !query->line)
				answer(search, query, function);
	return search->unseen;
}

void definitions_find(Dwarf *dwarf, struct line_query *queries, struct line_query *end,
		      definition_found *found, void *context)
{
	struct search search = { queries, end, found, .context = context };
	uint8_t type;

	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(dwarf, at, &at, NULL, &type, &search.unit, NULL);) {
		if (!search.unit.addr || !(search.unseen = count_functions(&search)))
			continue;
		search.body = search.unit;
		/* Only now, since this opens the .dwo file. */
		if (type == DW_UT_skeleton)
			dwarf_cu_info(at, NULL, NULL, NULL, &search.body, NULL, NULL, NULL);
		if (search.body.addr && scan_functions(&search.body, false, visit, &search))
			scan_functions(&search.body, true, visit, &search);
	}
	vector_each(header, &search.headers)
		line_header_deinit(header);
	vector_deinit(&search.headers);
	map_deinit(&search.header_numbers);
}
