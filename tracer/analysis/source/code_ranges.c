#include "analysis/source/code_ranges.h"

#include <sys/param.h>

#include "base/order.h"
#include "base/text.h"
#include "filter/nearest.h"

/* A search for a function's code in one module. */
struct search {
	struct images *images;
	uint64_t module;
	struct image *image;
	code_list found;
};

void function_code_deinit(struct function_code *code)
{
	free(code->name);
	vector_deinit(&code->ranges);
}

const struct code_range *code_range_at(const struct function_code *code, uint64_t module,
				       uint64_t address)
{
	const struct code_range *part = code->ranges.items;

	if (module != code->module || !part)
		return NULL;
	for (size_t left = code->ranges.count; left > 1; left -= left / 2)
		part += part[left / 2].start <= address ? left / 2 : 0;
	return address >= part->start && address < part->end ? part : NULL;
}

bool function_code_has_function(const struct function_code *code,
				const struct trace_function *function)
{
	const struct code_range *part = code_range_at(code, function->module, function->address);

	return part && !part->is_inlined;
}

static bool is_same_location(struct source_location a, struct source_location b)
{
	return a.file == b.file && a.line == b.line;
}

/* One macro may define several functions on one line. */
bool function_code_has_scope(const struct function_code *code, const struct scope *scope)
{
	if (!is_same_location(scope_definition(&code->image->scopes, scope), code->definition))
		return false;

	CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = scope_symbol(scope) };

	return name_ends_with(code->name, spellings_stem(&spellings));
}

static void add_part(struct search *search, const char *name, struct source_location definition,
		     const char *unit, struct code_range part)
{
	vector_each(code, &search->found)
		if (is_same_location(code->definition, definition) &&
		    (definition.file ? name_ends_with(code->name, name) :
				       !strcmp(code->name, name) && !strcmp(code->unit, unit))) {
			vector_push(&code->ranges, part);
			return;
		}
	vector_push(
		&search->found,
		(struct function_code){
			search->module, search->image, text_copy(name), definition, unit, { 0 } });
	vector_push(&vector_last(&search->found).ranges, part);
}

/* The clones and the cold part of a global function are local, but have no namesakes. */
static const char *unit_of(const struct symtab *symtab, const struct symbol *symbol)
{
	const char *name = symbol_name(symtab, symbol);
	AUTO_FREE char *stem = must(strndup(name, strcspn(name, ".")));
	const struct symbol *original = strchr(name, '.') ? symtab_lookup(symtab, stem) : NULL;

	return original && symbol_is_global(original) ? "" : symbol_unit(symtab, symbol);
}

static void add_symbol(struct search *search, const struct symbol *symbol)
{
	struct image *image = search->image;
	const char *name = symbol_name(&image->symtab, symbol);
	CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = name };
	AUTO_FREE char *unnamed = name_by_address(image->module->path, symbol->address);
	const struct scope *scope = scope_at(&image->scopes, symbol->address);

	while (scope && scope->outer)
		scope = scope->outer;

	struct source_location definition =
		scope ? scope_definition(&image->scopes, scope) : (struct source_location){ 0 };

	/* Assembly, and functions that the compiler makes, have lines but no definition. */
	add_part(search, *name ? spellings_stem(&spellings) : unnamed,
		 definition.file ? definition : source_location_at(&image->scopes, symbol->address),
		 scope ? "" : unit_of(&image->symtab, symbol),
		 (struct code_range){ symbol->address, symbol->address + symbol->size, name,
				      false });
}

static void add_copy(void *context, const struct scope *copy, uint64_t start, uint64_t end)
{
	struct search *search = context;
	struct image *image = search->image;
	CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = scope_symbol(copy) };
	const struct symbol *host = symtab_find(&image->symtab, start);

	add_part(search, spellings_stem(&spellings), scope_definition(&image->scopes, copy), "",
		 (struct code_range){ start, end, host ? symbol_name(&image->symtab, host) : "",
				      true });
}

static address_list visited_addresses(const struct trace *trace, uint64_t module)
{
	address_list addresses = { 0 };

	vector_each(function, &trace->functions)
		if (function->module == module)
			vector_push(&addresses, function->address);
	vector_each(site, &trace->sites) {
		if (site->caller_module == module)
			vector_push(&addresses, site->caller_address - 1);
		if (site->hook_module == module)
			vector_push(&addresses, site->hook_address - 1);
	}
	return addresses;
}

static int by_start(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->is_inlined, b->is_inlined);
}

/* A function may be inlined in itself. */
static void merge_parts(struct function_code *code)
{
	size_t kept = 0;

	vector_sort(&code->ranges, by_start);
	vector_each(part, &code->ranges) {
		struct code_range *last = kept ? &code->ranges.items[kept - 1] : NULL;

		if (last &&
		    part->start < last->end + (part->is_inlined && part->host == last->host))
			last->end = MAX(last->end, part->end);
		else
			code->ranges.items[kept++] = *part;
	}
	code->ranges.count = kept;
}

static void search_by_name(struct search *search, const char *name, bool in_all_units)
{
	struct image *image = search->image;
	struct pattern pattern = pattern_exact(name);
	AUTO_FREE address_list visited = visited_addresses(search->images->trace, search->module);

	vector_each(symbol, &image->symtab.symbols) {
		CLEANUP(spellings_deinit)
		struct spellings spellings =
			spellings_of(&image->symtab, symbol, image->module->path, NULL);

		if (pattern_matches(&pattern, &spellings))
			add_symbol(search, symbol);
	}
	if (in_all_units || visited.count)
		scopes_find_copies(&image->scopes, &pattern, in_all_units ? NULL : visited.items,
				   in_all_units ? 0 : visited.count, add_copy, search);
	pattern_deinit(&pattern);
	vector_each(code, &search->found)
		merge_parts(code);
}

static struct search search_in(struct images *images, uint64_t module)
{
	return (struct search){ images, module, image_of(images, module), { 0 } };
}

void code_list_add(code_list *codes, struct images *images, const struct trace_function *function)
{
	struct search search = search_in(images, function->module);
	const struct symbol *symbol = symtab_find(&search.image->symtab, function->address);

	vector_each(code, codes)
		if (function_code_has_function(code, function))
			return;
	if (!symbol)
		return;
	add_symbol(&search, symbol);
	search_by_name(&search, search.found.items->name, false);
	vector_push(codes, *search.found.items);
	for (size_t i = 1; i < search.found.count; i++)
		function_code_deinit(&search.found.items[i]);
	vector_deinit(&search.found);
}

/* The runtime's functions have everyday names, and are never the ones that a user means. */
static bool is_runtime(const struct trace *trace, uint64_t module)
{
	return is_tracer_library(trace->modules.items[module].path);
}

static bool function_answers_to(const struct logical_function *function, const char *name)
{
	CLEANUP(spellings_deinit)
	struct spellings spellings = { .symbol = function->first_copy->name };

	return function->first_copy->module && strcmp(function->module, PYTHON_MODULE) != 0 &&
	       strcmp(function->module, REGION_MODULE) != 0 &&
	       (function_is_called(function, name) || !strcmp(spellings_stem(&spellings), name));
}

/* Returns whether it found any. Files that the trace has not been in are left closed. */
static bool add_untraced(code_list *codes, struct images *images, const char *name,
			 bool in_all_units)
{
	const struct trace *trace = images->trace;

	for (uint64_t module = 1; module < trace->modules.count; module++) {
		AUTO_FREE address_list visited = visited_addresses(trace, module);

		if (!visited.count || is_runtime(trace, module))
			continue;

		struct search search = search_in(images, module);

		search_by_name(&search, name, in_all_units);
		vector_each(code, &search.found)
			vector_push(codes, *code);
		vector_deinit(&search.found);
	}
	return codes->count;
}

static bool fail_to_find(struct images *images, const struct names *names, const char *name)
{
	CLEANUP(nearest_deinit) struct nearest nearest = { .typed = name };

	for (size_t i = 1; i < images->trace->modules.count; i++) {
		const struct image *image = images->by_module[i];

		if (image && image->obstacle && *image->module->path == '/')
			return fail("cannot look for '%s': %s", name, image->obstacle);
	}
	vector_each(function, &names->functions)
		if (*function->name && strcmp(function->name, name) != 0 &&
		    !is_runtime(images->trace, function->first_copy->module))
			nearest_offer(&nearest, function->name);
	if (nearest.count)
		return fail("found no code of '%s'; did you mean '%s'?", name, nearest.best->name);
	return fail("found no code of '%s'; it needs a symbol, or -g if it is always inlined",
		    name);
}

bool code_list_find(code_list *codes, struct images *images, const struct names *names,
		    const char *name)
{
	vector_each(function, &names->functions) {
		if (!function_answers_to(function, name) ||
		    is_runtime(images->trace, function->first_copy->module))
			continue;

		const struct image *image = image_of(images, function->first_copy->module);

		if (image->obstacle)
			return fail("%s", image->obstacle);
		code_list_add(codes, images, function->first_copy);
	}
	return codes->count || add_untraced(codes, images, name, false) ||
	       add_untraced(codes, images, name, true) || fail_to_find(images, names, name);
}

symbol_list function_code_hosts(const struct function_code *code, bool inlined)
{
	symbol_list hosts = { 0 };
	size_t kept = 0;

	vector_each(part, &code->ranges)
		if (part->is_inlined == inlined && *part->host)
			vector_push(&hosts, part->host);
	vector_sort(&hosts, compare_texts);
	vector_each(host, &hosts)
		if (!kept || strcmp(*host, hosts.items[kept - 1]) != 0)
			hosts.items[kept++] = *host;
	hosts.count = kept;
	return hosts;
}
