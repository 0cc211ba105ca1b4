#include "symbols/scopes.h"

#include <dwarf.h>
#include <xxhash.h>

#include "base/order.h"
#include "base/path.h"
#include "symbols/debug_info.h"
#include "symbols/dies.h"

/* Addresses that belong to a unit or to a scope. */
struct scope_span {
	uint64_t start, end;
	uint32_t owner; /* the index of the unit or scope */
	/* The nearest earlier span that reaches past this one's start, counted from 1. */
	uint32_t around;
};

typedef __typeof__(((struct scopes *)0)->spans) span_list;

struct scope_unit {
	Dwarf_Die root; /* the entry that has the line table */
	Dwarf_Die body; /* the entry that has the functions; it differs if the DWARF is split */
	bool is_read;
	VECTOR(struct scope) scopes;
	span_list spans;
};

static bool add_spans(span_list *spans, Dwarf_Die *die, size_t owner)
{
	size_t before = spans->count;
	Dwarf_Addr base, start, end;

	/* The linker leaves discarded functions at address 0, or 1. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			vector_push(spans, (struct scope_span){ start, end, (uint32_t)owner, 0 });
	return spans->count > before;
}

/* An outer scope has a lower index than those in it. */
static int by_start(const void *left, const void *right)
{
	const struct scope_span *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->owner, b->owner);
}

static void index_spans(span_list *spans)
{
	vector_sort(spans, by_start);
	for (uint32_t i = 0; i < spans->count; i++) {
		uint32_t around = i;

		while (around && spans->items[around - 1].end <= spans->items[i].start)
			around = spans->items[around - 1].around;
		spans->items[i].around = around;
	}
}

static const struct scope_span *span_at(const span_list *spans, uint64_t address)
{
	size_t low = vector_count_leading(span, spans, span->start <= address);

	while (low && spans->items[low - 1].end <= address)
		low = spans->items[low - 1].around;
	return low ? &spans->items[low - 1] : NULL;
}

/* This does not use .debug_aranges, which clang does not write. */
void scopes_init(struct scopes *scopes, struct binary *binary)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = debug_info_of(binary, &bias);
	Dwarf_Die root, split;
	uint8_t type;

	*scopes = (struct scopes){ 0 };
	for (Dwarf_CU *at = NULL;
	     dwarf && !dwarf_get_units(dwarf, at, &at, NULL, &type, &root, &split);) {
		bool is_split = type == DW_UT_skeleton && split.addr;

		if (root.addr && add_spans(&scopes->spans, &root, scopes->units.count))
			vector_push(&scopes->units,
				    (struct scope_unit){ .root = root,
							 .body = is_split ? split : root });
	}
	index_spans(&scopes->spans);
}

void scopes_deinit(struct scopes *scopes)
{
	vector_each(unit, &scopes->units) {
		vector_deinit(&unit->scopes);
		vector_deinit(&unit->spans);
	}
	vector_each(path, &scopes->paths)
		free(*path);
	vector_deinit(&scopes->units);
	vector_deinit(&scopes->spans);
	vector_deinit(&scopes->paths);
	map_deinit(&scopes->path_numbers);
	map_deinit(&scopes->name_numbers);
}

struct scope_reader {
	struct scope_unit *unit;
	/*
	 * Each scope's outer scope, counted from 1. Pointers must wait, since the scopes move until
	 * all are added.
	 */
	VECTOR(uint32_t) outers;
};

static uint32_t add_scope(void *context, Dwarf_Die *die, bool is_inlined, uint32_t outer)
{
	struct scope_reader *reader = context;
	struct scope_unit *unit = reader->unit;

	/* A copy with no code of its own may yet hold copies that have some. */
	if (is_inlined ? !outer : !add_spans(&unit->spans, die, unit->scopes.count))
		return 0;
	if (is_inlined)
		add_spans(&unit->spans, die, unit->scopes.count);
	vector_push(&unit->scopes, (struct scope){ .die = *die, .unit = unit });
	vector_push(&reader->outers, is_inlined ? outer : 0);
	return (uint32_t)unit->scopes.count;
}

static void read_unit(struct scope_unit *unit)
{
	struct scope_reader reader = { .unit = unit };

	if (unit->is_read)
		return;
	unit->is_read = true;
	dies_walk(&unit->body, add_scope, &reader);
	for (size_t i = 0; i < reader.outers.count; i++)
		if (reader.outers.items[i])
			unit->scopes.items[i].outer =
				&unit->scopes.items[reader.outers.items[i] - 1];
	vector_deinit(&reader.outers);
	index_spans(&unit->spans);
}

static struct scope_unit *unit_at(const struct scopes *scopes, uint64_t address)
{
	const struct scope_span *span = span_at(&scopes->spans, address);

	return span ? &scopes->units.items[span->owner] : NULL;
}

const struct scope *scope_at(struct scopes *scopes, uint64_t address)
{
	struct scope_unit *unit = unit_at(scopes, address);

	if (!unit)
		return NULL;
	read_unit(unit);

	const struct scope_span *span = span_at(&unit->spans, address);

	return span ? &unit->scopes.items[span->owner] : NULL;
}

static uint32_t add_path(struct scopes *scopes, struct scope_unit *unit, const char *name)
{
	const char *directory = die_string(&unit->root, DW_AT_comp_dir) ?: "";
	/* libdw has put the unit's directory before some names, and that may be relative too. */
	bool is_joined =
		!strncmp(name, directory, strlen(directory)) && name[strlen(directory)] == '/';
	char *path = path_join((const char *[]){ is_joined ? "" : directory, name, NULL });
	uint64_t hash = XXH3_64bits(path, strlen(path));

	if (map_get(&scopes->path_numbers, hash)) {
		free(path);
	} else {
		vector_push(&scopes->paths, path);
		map_put(&scopes->path_numbers, hash, (uint32_t)scopes->paths.count);
	}
	return map_get(&scopes->path_numbers, hash);
}

static struct source_location make_location(struct scopes *scopes, struct scope_unit *unit,
					    const char *name, uint32_t line)
{
	if (!name)
		return (struct source_location){ 0 };

	uint32_t number = map_get(&scopes->name_numbers, (uintptr_t)name);

	if (!number) {
		number = add_path(scopes, unit, name);
		map_put(&scopes->name_numbers, (uintptr_t)name, number);
	}
	return (struct source_location){ scopes->paths.items[number - 1], line };
}

struct source_location source_location_at(struct scopes *scopes, uint64_t address)
{
	struct scope_unit *unit = unit_at(scopes, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->root, address) : NULL;
	int line;

	if (!row || dwarf_lineno(row, &line))
		return (struct source_location){ 0 };
	return make_location(scopes, unit, dwarf_linesrc(row, NULL, NULL), (uint32_t)line);
}

const char *scope_symbol(const struct scope *scope)
{
	Dwarf_Die die = scope->die;

	return die_symbol(&die);
}

/* This avoids dwarf_decl_file, which takes DWARF 5's file 0 for no file. */
static struct source_location named_location(struct scopes *scopes, const struct scope *scope,
					     unsigned file_name, unsigned line_name)
{
	Dwarf_Die die = scope->die, unit;
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;

	dwarf_formudata(dwarf_attr_integrate(&die, line_name, &attribute), &line);
	/* After link-time optimisation, the attribute is in another unit than the scope. */
	if (dwarf_formudata(dwarf_attr_integrate(&die, file_name, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return (struct source_location){ 0 };
	return make_location(scopes, scope->unit, dwarf_filesrc(files, file, NULL, NULL),
			     (uint32_t)line);
}

struct source_location scope_definition(struct scopes *scopes, const struct scope *scope)
{
	return named_location(scopes, scope, DW_AT_decl_file, DW_AT_decl_line);
}

struct source_location scope_call(struct scopes *scopes, const struct scope *scope)
{
	return named_location(scopes, scope, DW_AT_call_file, DW_AT_call_line);
}

void scopes_find_copies(struct scopes *scopes, const struct pattern *pattern,
			const uint64_t *addresses, size_t count, copy_found *found, void *context)
{
	AUTO_FREE bool *wanted = NEW_ARRAY(bool, scopes->units.count);
	CLEANUP(map_deinit) struct map matches = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct scope_span *span = span_at(&scopes->spans, addresses[i]);

		if (span)
			wanted[span->owner] = true;
	}
	vector_each(unit, &scopes->units) {
		if (addresses && !wanted[unit - scopes->units.items])
			continue;
		read_unit(unit);
		vector_each(span, &unit->spans) {
			struct scope *scope = &unit->scopes.items[span->owner];

			if (scope->outer && die_matches(pattern, &matches, &scope->die))
				found(context, scope, span->start, span->end);
		}
	}
}
