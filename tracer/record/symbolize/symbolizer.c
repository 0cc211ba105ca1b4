#include "record/symbolize/symbolizer.h"

#include <xxhash.h>

#include "record/core/costs.h"

/* A line query's tag is a record's number, shifted, and one of these. */
enum located {
	LOCATED_FUNCTION,
	LOCATED_SITE,
	LOCATED_ADDRESS,
};

#define LOCATED_BITS 2

static void locate_later(struct catalog_module *module, uint64_t address, enum located kind,
			 uint32_t number)
{
	vector_push(&module->unlocated,
		    (struct line_query){ .address = address,
					 .tag = number << LOCATED_BITS | kind,
					 .is_function = kind == LOCATED_FUNCTION });
}

void catalog_deinit(struct catalog *catalog)
{
	catalog_close_modules(catalog);
	catalog_forget_named(catalog);
	vector_deinit(&catalog->spots);
	vector_deinit(&catalog->functions);
	vector_deinit(&catalog->any_site);
	map_deinit(&catalog->function_numbers);
	map_deinit(&catalog->import_numbers);
	vector_deinit(&catalog->styles);
	vector_deinit(&catalog->site_functions);
	map_deinit(&catalog->first_places);
	map_deinit(&catalog->resumptions);
	map_deinit(&catalog->places);
	map_deinit(&catalog->source_numbers);
}

void catalog_learn_plan(struct catalog_module *module, const struct ftr_plan *plan)
{
	for (uint32_t i = 0; i < plan->fixups; i++) {
		const struct ftr_fixup *fixup = &ftr_plan_fixups(plan)[i];
		uint64_t address;

		if (fixup->kind != FTR_FIXUP_ADDRESS)
			continue;
		memcpy(&address, (const char *)ftr_plan_trampoline_area(plan) + fixup->offset,
		       sizeof(address));
		map_put(&module->moved_calls, address, 1);
	}
	for (uint32_t i = 0; i < plan->imports; i++) {
		const struct ftr_import *import = &ftr_plan_imports(plan)[i];
		const char *name = binary_string(module->binary, import->name);

		map_put(&module->import_names, import->slot,
			(uint32_t)module->import_text.count + 1);
		put_bytes(&module->import_text, name, strlen(name) + 1);
	}
}

/* Without load, finds only what is in modules that have been needed for more than a caller. */
static struct catalog_code find_code(struct catalog *catalog, ftr_address address, bool load)
{
	struct catalog_module *module = catalog_module(catalog, ftr_address_module(address));

	if (load)
		catalog_load_symbols(module);

	const struct symbol *symbol =
		module->symbols_wanted ? symtab_find(&module->symtab, ftr_address_offset(address)) :
					 NULL;

	if (!symbol)
		return (struct catalog_code){ .start = address, .name = "", .unit = "" };
	return (struct catalog_code){
		.start = ftr_address_make(ftr_address_module(address), symbol->address),
		.size = symbol->size,
		.name = symbol_name(&module->symtab, symbol),
		.unit = symbol_unit(&module->symtab, symbol),
		.aliases = symbol_aliases(&module->symtab, symbol),
		.peers = symbol->peers,
	};
}

const char *catalog_function_at(struct catalog *catalog, ftr_address address)
{
	struct catalog_code code = find_code(catalog, address, true);

	return code.start == address && *code.name ? code.name : NULL;
}

/* By name, so that f.cold is the same host as f. */
static uint64_t host_of(const struct catalog_code *code)
{
	if (!*code->name)
		return code->size ? code->start : 0;

	const char *cold = strstr(code->name, ".cold");

	return XXH3_64bits_withSeed(code->name,
				    cold ? (size_t)(cold - code->name) : strlen(code->name),
				    ftr_address_module(code->start)) |
	       1;
}

/* Whether host is the function itself or a whole clone of it, such as f.isra.0 but not f.part.0. */
static bool is_copy_of(const struct catalog_code *host, const struct catalog_code *function)
{
	size_t length = strlen(function->name);

	if (host->start == function->start)
		return true;
	return length && !strncmp(host->name, function->name, length) &&
	       (!host->name[length] || host->name[length] == '.') &&
	       !strstr(host->name + length, ".part");
}

static uint64_t key_by_address(const struct catalog_module *module, const struct catalog_code *code)
{
	return ftr_address_make(module->number, code->start);
}

static uint64_t key_by_name(const struct catalog_module *module, const struct catalog_code *code)
{
	return XXH3_64bits_withSeed(code->name, strlen(code->name), key_by_address(module, code));
}

uint32_t catalog_add_site(struct catalog *catalog, const struct trace_site *site)
{
	uint32_t number = trace_writer_add(catalog->writer, BLOCK_SITES, site);

	vector_grow(&catalog->styles, (size_t)number + 1);
	vector_grow(&catalog->site_functions, (size_t)number + 1);
	catalog->styles.items[number] = (uint8_t)site->style;
	catalog->site_functions.items[number] = (uint32_t)site->function;
	return number;
}

/* Replaces the record that has the number, unless that is 0. */
static uint32_t write_function(struct catalog *catalog, struct catalog_module *module,
			       const struct catalog_code *code, uint32_t number)
{
	struct trace_function function = {
		.module = module->number,
		.address = ftr_address_offset(code->start),
		.size = code->size,
		.name = (char *)code->name,
		.unit = (char *)code->unit,
		.aliases = code->aliases,
		.peers = code->peers,
	};

	if (number) {
		trace_writer_replace(catalog->writer, BLOCK_FUNCTIONS, number, &function);
		return number;
	}
	number = trace_writer_add(catalog->writer, BLOCK_FUNCTIONS, &function);
	vector_grow(&catalog->any_site, number + 1);
	vector_grow(&catalog->functions, number + 1);
	locate_later(module, function.address, LOCATED_FUNCTION, number);
	return number;
}

static uint32_t site_function(struct catalog *catalog, const struct catalog_code *code,
			      bool is_import)
{
	struct catalog_module *module = catalog_module(catalog, ftr_address_module(code->start));
	struct map *numbers = is_import ? &catalog->import_numbers : &catalog->function_numbers;
	uint64_t key = is_import ? key_by_name(module, code) : key_by_address(module, code);
	uint32_t number = map_get(numbers, key);

	if (!number)
		map_put(numbers, key, number = write_function(catalog, module, code, 0));
	/* A spot may have been first. */
	if (!catalog->functions.items[number].name)
		catalog->functions.items[number] = *code;
	return number;
}

static uint32_t function_number(struct catalog *catalog, const struct catalog_code *code)
{
	return site_function(catalog, code, false);
}

uint32_t catalog_sampled_function(struct catalog *catalog, struct catalog_module *module,
				  struct catalog_code code)
{
	catalog_module_number(catalog, module);

	/* Only a file's functions keep their places. */
	bool is_fixed = module->binary && code.size;
	uint64_t place = key_by_address(module, &code), name = key_by_name(module, &code);
	uint32_t number = is_fixed ? map_get(&catalog->function_numbers, place) : 0;

	if (number)
		return number;
	number = map_get(&catalog->import_numbers, name);
	/* A library call knows no size. */
	if (!number || is_fixed)
		number = write_function(catalog, module, &code, number);
	map_put(&catalog->import_numbers, name, number);
	if (is_fixed)
		map_put(&catalog->function_numbers, place, number);
	return number;
}

uint32_t catalog_add_spot(struct catalog *catalog, struct catalog_module *module,
			  const struct trace_sampled_address *spot)
{
	uint32_t number = trace_writer_add(catalog->writer, BLOCK_SAMPLED_ADDRESSES, spot);

	vector_grow(&catalog->spots, (size_t)number + 1);
	catalog->spots.items[number] = *spot;
	if (!(spot->flags & ADDRESS_IN_TRACER)) {
		module->has_addresses = module->wants_lines = true;
		locate_later(module, spot->address, LOCATED_ADDRESS, number);
	}
	return number;
}

/* By the name that the program used: many may stand for one address. */
static uint32_t import_number(struct catalog *catalog, const struct ftr_site *site)
{
	const struct catalog_module *importer =
		catalog_module(catalog, ftr_address_module(site->hook));
	uint32_t offset = map_get(&importer->import_names, ftr_address_offset(site->hook));
	struct catalog_code code = {
		.start = site->function,
		.name = offset ? (const char *)importer->import_text.items + offset - 1 : "",
		.unit = "",
	};

	return site_function(catalog, &code, true);
}

static uint32_t place_number(struct catalog *catalog, ftr_address hook)
{
	if (!map_get(&catalog->places, hook))
		map_put(&catalog->places, hook, (uint32_t)catalog->places.count + 1);
	return map_get(&catalog->places, hook);
}

static uint32_t write_site(struct catalog *catalog, const struct ftr_site *shared,
			   const struct call_site *site)
{
	struct trace_site record = { .function = site->function,
				     .style = style_of_site_kind(shared->kind) };

	if (site->role != ROLE_LEAVE) {
		if (site->is_inlined)
			record.flags = SITE_INLINED;
		else if (shared->flags & FTR_SITE_TAIL)
			record.flags = SITE_TAIL;
		else if (shared->flags & FTR_SITE_SIGNAL)
			record.flags = SITE_SIGNAL;
		if (shared->flags & FTR_SITE_NO_RETURN)
			record.flags |= SITE_OPEN_ENDED;
		catalog->has_open_ends |= record.flags & SITE_OPEN_ENDED && !site->is_library_call;
		catalog->has_stubs |=
			site->role == ROLE_STUBBED && !(record.flags & SITE_OPEN_ENDED);
		record.hook_module =
			catalog_module(catalog, ftr_address_module(shared->hook))->number;
		record.hook_address = ftr_address_offset(shared->hook);
		record.caller_module =
			catalog_module(catalog, ftr_address_module(shared->caller))->number;
		record.caller_address = ftr_address_offset(shared->caller);
	}

	uint32_t number = catalog_add_site(catalog, &record);

	/* The return address may be the next line's. */
	if (record.caller_module && !(record.flags & ~SITE_OPEN_ENDED))
		locate_later(catalog_module(catalog, ftr_address_module(shared->caller)),
			     record.caller_address - 1, LOCATED_SITE, number);
	return catalog->any_site.items[site->function] = number;
}

/* clang splits a coroutine f after it has placed the hooks, so these parts have exit hooks alone.
 */
static const struct symbol *coroutine_of(const struct symtab *symtab, const char *part)
{
	const char *suffix = strrchr(part, '.');

	if (!suffix || (strcmp(suffix, ".resume") != 0 && strcmp(suffix, ".destroy") != 0 &&
			strcmp(suffix, ".cleanup") != 0))
		return NULL;

	AUTO_FREE char *name = must(strndup(part, (size_t)(suffix - part)));

	return symtab_lookup(symtab, name);
}

/* The index of a new shared site that stands for the part's missing entry hook, or 0. */
static uint32_t add_resumption(struct catalog *catalog, const struct catalog_code *part,
			       bool has_exit_hook)
{
	const uint32_t index = ftr_address_module(part->start);
	const struct catalog_module *module = catalog_module(catalog, index);

	/* The search for a name is linear, and with other hooks every site in the part would ask.
	 */
	if (!(has_exit_hook || module->has_cyg_hooks) ||
	    map_get(&catalog->first_places, part->start))
		return 0;

	const struct symbol *whole = coroutine_of(&module->symtab, part->name);

	if (!whole)
		return 0;

	const struct catalog_code function = { .start = ftr_address_make(index, whole->address) };
	const uint32_t number =
		map_get(&catalog->function_numbers, key_by_address(module, &function));

	if (!has_exit_hook &&
	    (!number || catalog->styles.items[catalog->any_site.items[number]] != HOOK_CYG))
		return 0;

	const uint32_t site = __atomic_add_fetch(&catalog->shared->last_site, 1, __ATOMIC_RELAXED);

	if (site >= FTR_LENGTH(sites))
		return 0;
	FTR_ENTRY(catalog->shared, sites, site) = (struct ftr_site){ .hook = part->start + 1,
								     .function = function.start,
								     .kind = FTR_SITE_ENTER };
	map_put(&catalog->resumptions, part->start, site);
	return site;
}

static uint32_t resumption_of(struct catalog *catalog, const struct catalog_code *host,
			      bool has_exit_hook)
{
	return map_get(&catalog->resumptions, host->start) ?:
		       add_resumption(catalog, host, has_exit_hook);
}

static void describe_exit(struct catalog *catalog, const struct ftr_site *shared,
			  struct call_site *site)
{
	struct catalog_code function = find_code(catalog, shared->function, true);

	/* A hook that was jumped to returns where the function would have. */
	*site = (struct call_site){ .role = ROLE_LEAVE, .caller = shared->hook };
	site->flags = (uint8_t)shared->flags;
	site->function = function_number(catalog, &function);
	if (!(shared->flags & FTR_SITE_TAIL)) {
		const struct catalog_code host = find_code(catalog, shared->hook - 1, true);

		site->within = resumption_of(catalog, &host, is_copy_of(&host, &function));
	}
	site->output = catalog->any_site.items[site->function] ?: write_site(catalog, shared, site);
}

/* A recursive function may be inlined in itself. Its own hook is the first of them to run. */
static bool is_first_hook(struct catalog *catalog, const struct call_site *site, ftr_address host)
{
	if (site->opens_host && !map_get(&catalog->first_places, host))
		map_put(&catalog->first_places, host, site->place);
	return site->opens_host && map_get(&catalog->first_places, host) == site->place;
}

static void describe_entry(struct catalog *catalog, const struct ftr_site *shared,
			   struct call_site *site)
{
	*site = (struct call_site){
		.role = shared->kind == FTR_SITE_ENTER ? ROLE_ENTER : ROLE_STUBBED,
		.flags = (uint8_t)shared->flags,
		.is_library_call = shared->kind == FTR_SITE_LIBRARY,
		.place = place_number(catalog, shared->hook),
		.caller = shared->caller,
	};
	if (site->is_library_call) {
		site->function = import_number(catalog, shared);
		catalog_module(catalog, ftr_address_module(shared->hook))->wants_lines = true;
	} else {
		/* A return address may lie just past a function that ends in a call. */
		struct catalog_code host = find_code(catalog, shared->hook - 1, true);
		struct catalog_code function = site->role == ROLE_STUBBED ?
						       host :
						       find_code(catalog, shared->function, true);
		struct catalog_module *module =
			catalog_module(catalog, ftr_address_module(shared->hook));

		module->has_hooks = module->wants_lines = true;
		module->has_cyg_hooks |= site->role == ROLE_ENTER;
		/* Only a resumption has no caller. */
		if (site->role == ROLE_ENTER && shared->caller && host.start != function.start)
			site->within = resumption_of(catalog, &host, false);
		site->opens_host = !site->within && host.size && is_copy_of(&host, &function);
		site->function = function_number(catalog, &function);
		site->host = host_of(&host);
		site->is_inlined = site->role == ROLE_ENTER && site->host &&
				   !is_first_hook(catalog, site, host.start);
	}

	struct catalog_code caller = find_code(catalog, shared->caller - 1, false);

	/* A patch has overwritten the call, so the runtime could not see it. */
	if (map_get(&catalog_module(catalog, ftr_address_module(shared->caller))->moved_calls,
		    ftr_address_offset(shared->caller)))
		site->flags &= ~FTR_SITE_UNCALLED;
	site->caller_host = host_of(&caller);
	if (!(site->flags & FTR_SITE_TAIL) && caller.size)
		site->called_within = resumption_of(catalog, &caller, false);
	site->output = write_site(catalog, shared, site);
}

void catalog_describe(void *argument, uint32_t index, struct call_site *site)
{
	struct catalog *catalog = argument;
	const struct ftr_site shared = FTR_ENTRY(catalog->shared, sites, index);

	if (shared.kind == FTR_SITE_LEAVE)
		describe_exit(catalog, &shared, site);
	else if (shared.kind >= FTR_SITE_ENTER && shared.kind <= FTR_SITE_LIBRARY)
		describe_entry(catalog, &shared, site);
}

uint32_t catalog_source_number(struct catalog *catalog, const char *path)
{
	uint64_t hash = XXH3_64bits(path, strlen(path));

	if (!map_get(&catalog->source_numbers, hash))
		map_put(&catalog->source_numbers, hash,
			trace_writer_add(catalog->writer, BLOCK_SOURCES,
					 &(struct trace_source){ (char *)path }));
	return map_get(&catalog->source_numbers, hash);
}

static void write_location(void *argument, const struct line_query *query, const char *path)
{
	struct catalog *catalog = argument;
	uint32_t number = query->tag >> LOCATED_BITS, source = catalog_source_number(catalog, path);

	switch ((enum located)(query->tag & ((1 << LOCATED_BITS) - 1))) {
	case LOCATED_FUNCTION:
		trace_writer_add(catalog->writer, BLOCK_LOCATIONS,
				 &(struct trace_location){ number, source, query->line });
		break;
	case LOCATED_SITE:
		trace_writer_add(catalog->writer, BLOCK_CALL_LINES,
				 &(struct trace_call_line){ number, source, query->line });
		break;
	case LOCATED_ADDRESS:
		catalog->spots.items[number].source = source;
		catalog->spots.items[number].line = query->line;
		trace_writer_replace(catalog->writer, BLOCK_SAMPLED_ADDRESSES, number,
				     &catalog->spots.items[number]);
		break;
	}
}

static void locate_in(struct catalog *catalog, struct catalog_module *module)
{
	/* libc may just own an inline function, and its debug file is slow to open. */
	if (!module->wants_lines || !module->unlocated.count)
		return;
	if (module->binary && !binary_changed(module->binary))
		lines_find(module->binary, module->unlocated.items, module->unlocated.count,
			   write_location, catalog);
	vector_deinit(&module->unlocated);
}

void catalog_locate_functions(struct catalog *catalog)
{
	vector_each(module, &catalog->modules)
		locate_in(catalog, module);
	vector_each(module, &catalog->sampled)
		locate_in(catalog, *module);
}
