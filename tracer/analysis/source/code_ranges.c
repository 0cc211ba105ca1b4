#include "analysis/source/code_ranges.h"

#include <sys/param.h>

#include "base/order.h"
#include "base/text.h"
#include "filter/nearest.h"

/* In one module. */
struct search {
	struct images *images;
	uint64_t module;
	struct image *image;
	body_list found;
};

void body_deinit(struct body *body)
{
	free(body->name);
	vector_deinit(&body->parts);
}

const struct body_part *body_part_at(const struct body *body, uint64_t module, uint64_t address)
{
	const struct body_part *part = body->parts.items;

	if (module != body->module || !part)
		return NULL;
	for (size_t left = body->parts.count; left > 1; left -= left / 2)
		part += part[left / 2].start <= address ? left / 2 : 0;
	return address >= part->start && address < part->end ? part : NULL;
}

bool body_has_function(const struct body *body, const struct trace_function *function)
{
	const struct body_part *part = body_part_at(body, function->module, function->address);

	return part && !part->is_inlined;
}

static bool is_same_place(struct place a, struct place b)
{
	return a.file == b.file && a.line == b.line;
}

/* One macro may define several functions on one line. */
bool body_has_scope(const struct body *body, const struct scope *scope)
{
	if (!is_same_place(scope_definition(&body->image->scopes, scope), body->definition))
		return false;

	CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = scope_symbol(scope) };

	return name_ends_with(body->name, spellings_stem(&spellings));
}

static void add_part(struct search *search, const char *name, struct place definition,
		     const char *unit, struct body_part part)
{
	vector_each(body, &search->found)
		if (is_same_place(body->definition, definition) &&
		    (definition.file ? name_ends_with(body->name, name) :
				       !strcmp(body->name, name) && !strcmp(body->unit, unit))) {
			vector_push(&body->parts, part);
			return;
		}
	vector_push(
		&search->found,
		(struct body){
			search->module, search->image, text_copy(name), definition, unit, { 0 } });
	vector_push(&vector_last(&search->found).parts, part);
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

	struct place definition =
		scope ? scope_definition(&image->scopes, scope) : (struct place){ 0 };

	/* Assembly, and functions that the compiler makes, have lines but no definition. */
	add_part(
		search, *name ? spellings_stem(&spellings) : unnamed,
		definition.file ? definition : place_at(&image->scopes, symbol->address),
		scope ? "" : unit_of(&image->symtab, symbol),
		(struct body_part){ symbol->address, symbol->address + symbol->size, name, false });
}

static void add_copy(void *context, const struct scope *copy, uint64_t start, uint64_t end)
{
	struct search *search = context;
	struct image *image = search->image;
	CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = scope_symbol(copy) };
	const struct symbol *host = symtab_find(&image->symtab, start);

	add_part(search, spellings_stem(&spellings), scope_definition(&image->scopes, copy), "",
		 (struct body_part){ start, end, host ? symbol_name(&image->symtab, host) : "",
				     true });
}

typedef VECTOR(uint64_t) address_list;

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
	const struct body_part *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->is_inlined, b->is_inlined);
}

/* A function may be inlined in itself. */
static void merge_parts(struct body *body)
{
	size_t kept = 0;

	vector_sort(&body->parts, by_start);
	vector_each(part, &body->parts) {
		struct body_part *last = kept ? &body->parts.items[kept - 1] : NULL;

		if (last &&
		    part->start < last->end + (part->is_inlined && part->host == last->host))
			last->end = MAX(last->end, part->end);
		else
			body->parts.items[kept++] = *part;
	}
	body->parts.count = kept;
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
	vector_each(body, &search->found)
		merge_parts(body);
}

static struct search search_in(struct images *images, uint64_t module)
{
	return (struct search){ images, module, image_of(images, module), { 0 } };
}

void bodies_add(body_list *bodies, struct images *images, const struct trace_function *function)
{
	struct search search = search_in(images, function->module);
	const struct symbol *symbol = symtab_find(&search.image->symtab, function->address);

	vector_each(body, bodies)
		if (body_has_function(body, function))
			return;
	if (!symbol)
		return;
	add_symbol(&search, symbol);
	search_by_name(&search, search.found.items->name, false);
	vector_push(bodies, *search.found.items);
	for (size_t i = 1; i < search.found.count; i++)
		body_deinit(&search.found.items[i]);
	vector_deinit(&search.found);
}

/* Its functions have everyday names, and are never the ones that a user means. */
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

/* Returns whether there was any. Files that the trace has not been in are left closed. */
static bool add_untraced(body_list *bodies, struct images *images, const char *name,
			 bool in_all_units)
{
	const struct trace *trace = images->trace;

	for (uint64_t module = 1; module < trace->modules.count; module++) {
		AUTO_FREE address_list visited = visited_addresses(trace, module);

		if (!visited.count || is_runtime(trace, module))
			continue;

		struct search search = search_in(images, module);

		search_by_name(&search, name, in_all_units);
		vector_each(body, &search.found)
			vector_push(bodies, *body);
		vector_deinit(&search.found);
	}
	return bodies->count;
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

bool bodies_find(body_list *bodies, struct images *images, const struct names *names,
		 const char *name)
{
	vector_each(function, &names->functions) {
		if (!function_answers_to(function, name) ||
		    is_runtime(images->trace, function->first_copy->module))
			continue;

		const struct image *image = image_of(images, function->first_copy->module);

		if (image->obstacle)
			return fail("%s", image->obstacle);
		bodies_add(bodies, images, function->first_copy);
	}
	return bodies->count || add_untraced(bodies, images, name, false) ||
	       add_untraced(bodies, images, name, true) || fail_to_find(images, names, name);
}

symbol_list body_hosts(const struct body *body, bool inlined)
{
	symbol_list hosts = { 0 };
	size_t kept = 0;

	vector_each(part, &body->parts)
		if (part->is_inlined == inlined && *part->host)
			vector_push(&hosts, part->host);
	vector_sort(&hosts, compare_texts);
	vector_each(host, &hosts)
		if (!kept || strcmp(*host, hosts.items[kept - 1]) != 0)
			hosts.items[kept++] = *host;
	hosts.count = kept;
	return hosts;
}
