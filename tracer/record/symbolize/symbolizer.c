#include "record/symbolize/symbolizer.h"

#include <xxhash.h>

#include "base/text.h"
#include "record/core/costs.h"
#include "record/symbolize/locator.h"
#include "symbols/demangle/demangle.h"

void symbolizer_deinit(struct symbolizer *symbolizer)
{
	locator_stop(symbolizer);
	symbolizer_close_modules(symbolizer);
	vector_each(text, &symbolizer->synthetic.texts)
		free(*text);
	vector_deinit(&symbolizer->synthetic.texts);
	vector_deinit(&symbolizer->synthetic.sites);
	keyed_deinit(&symbolizer->synthetic.functions);
	map_deinit(&symbolizer->synthetic.first_sites);
	map_deinit(&symbolizer->synthetic.namesakes);
	vector_deinit(&symbolizer->addresses);
	vector_deinit(&symbolizer->functions);
	vector_deinit(&symbolizer->any_site);
	map_deinit(&symbolizer->function_numbers);
	map_deinit(&symbolizer->import_numbers);
	vector_deinit(&symbolizer->styles);
	vector_deinit(&symbolizer->site_functions);
	vector_deinit(&symbolizer->site_indices);
	map_deinit(&symbolizer->first_places);
	map_deinit(&symbolizer->resumptions);
	keyed_deinit(&symbolizer->places);
	name_list_deinit(&symbolizer->sampled_names);
	map_deinit(&symbolizer->inlined_sites);
	map_deinit(&symbolizer->untimed_sites);
	map_deinit(&symbolizer->source_numbers);
}

void symbolizer_learn_plan(struct object_file *module, const struct ftr_plan *plan)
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

/* Without load, no symbols are read: a module that only holds a caller is not worth the time. */
static struct code_symbol find_code(struct symbolizer *symbolizer, ftr_address address, bool load)
{
	struct object_file *module = symbolizer_module_at(symbolizer, address);

	if (load)
		symbolizer_load_symbols(module);

	const struct symbol *symbol =
		module->symbols_wanted ? symtab_find(&module->symtab, ftr_address_offset(address)) :
					 NULL;

	if (!symbol)
		return (struct code_symbol){ .start = address, .name = "", .unit = "" };
	return object_file_code(module, symbol,
				ftr_address_make(ftr_address_module(address), symbol->address));
}

const char *symbolizer_function_at(struct symbolizer *symbolizer, ftr_address address)
{
	struct code_symbol code = find_code(symbolizer, address, true);

	return code.start == address && *code.name ? code.name : NULL;
}

char *symbolizer_function_name(struct symbolizer *symbolizer, uint32_t function)
{
	const struct code_symbol code = symbolizer->functions.items[function];
	const char *path = symbolizer_module_at(symbolizer, code.start)->path;

	return *code.name ? text_copy(code.name) :
			    name_by_address(path ?: "", ftr_address_offset(code.start));
}

/* A host is known by its name, so that f.cold is the same host as f. */
static uint64_t host_of(const struct code_symbol *code)
{
	if (!*code->name)
		return code->size ? code->start : 0;

	const char *cold = strstr(code->name, ".cold");
	const size_t length = cold ? (size_t)(cold - code->name) : strlen(code->name);

	return map_key_of(code->name, length, ftr_address_module(code->start)) | 1;
}

/* Whether host is the function itself or a whole clone of it, such as f.isra.0 but not f.part.0. */
static bool is_copy_of(const struct code_symbol *host, const struct code_symbol *function)
{
	size_t length = strlen(function->name);

	if (host->start == function->start)
		return true;
	return length && !strncmp(host->name, function->name, length) &&
	       (!host->name[length] || host->name[length] == '.') &&
	       !strstr(host->name + length, ".part");
}

static uint64_t key_by_address(const struct object_file *module, const struct code_symbol *code)
{
	return ftr_address_make(module->number, code->start);
}

static uint64_t key_by_name(const struct object_file *module, const struct code_symbol *code)
{
	return map_key_of(code->name, strlen(code->name), key_by_address(module, code));
}

uint32_t symbolizer_add_site(struct symbolizer *symbolizer, const struct trace_site *site)
{
	uint32_t number = trace_writer_add(symbolizer->writer, BLOCK_SITES, site);

	vector_set(&symbolizer->styles, number, (uint8_t)site->style);
	vector_set(&symbolizer->site_functions, number, (uint32_t)site->function);
	vector_set(&symbolizer->site_indices, number, 0);
	return number;
}

/* Replaces the record that has the number, unless that is 0. */
static uint32_t write_function(struct symbolizer *symbolizer, struct object_file *module,
			       const struct code_symbol *code, uint32_t number)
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
		trace_writer_replace(symbolizer->writer, BLOCK_FUNCTIONS, number, &function);
		return number;
	}
	number = trace_writer_add(symbolizer->writer, BLOCK_FUNCTIONS, &function);
	vector_grow(&symbolizer->any_site, number + 1);
	vector_grow(&symbolizer->functions, number + 1);
	locator_add(module, function.address, LOCATED_FUNCTION, number);
	return number;
}

static uint32_t site_function(struct symbolizer *symbolizer, const struct code_symbol *code,
			      bool is_import)
{
	struct object_file *module = symbolizer_module_at(symbolizer, code->start);
	struct map *numbers =
		is_import ? &symbolizer->import_numbers : &symbolizer->function_numbers;
	uint64_t key = is_import ? key_by_name(module, code) : key_by_address(module, code);
	uint32_t number = map_get(numbers, key);

	if (!number)
		map_put(numbers, key, number = write_function(symbolizer, module, code, 0));
	/* A sampled address may have been first. */
	if (!symbolizer->functions.items[number].name)
		symbolizer->functions.items[number] = *code;
	return number;
}

uint32_t symbolizer_sampled_function(struct symbolizer *symbolizer, struct object_file *module,
				     struct code_symbol code)
{
	symbolizer_module_number(symbolizer, module);

	/* Only the functions of a file keep their addresses; a JIT compiler reuses them. */
	bool is_fixed = module->binary && code.size;
	uint64_t place = key_by_address(module, &code), name = key_by_name(module, &code);
	uint32_t number = is_fixed ? map_get(&symbolizer->function_numbers, place) : 0;

	if (number)
		return number;
	number = map_get(&symbolizer->import_numbers, name);
	if (!number)
		vector_push(&symbolizer->sampled_names, text_copy(code.name));
	/* A record that a library call has written lacks the size, so it is written again. */
	if (!number || is_fixed)
		number = write_function(symbolizer, module, &code, number);
	map_put(&symbolizer->import_numbers, name, number);
	if (is_fixed)
		map_put(&symbolizer->function_numbers, place, number);
	return number;
}

void symbolizer_note_counted_import(struct symbolizer *symbolizer, uint32_t function)
{
	const struct code_symbol *code = &symbolizer->functions.items[function];

	map_put(&symbolizer_module_at(symbolizer, code->start)->counted_imports,
		map_key_of(code->name, strlen(code->name), 0), function);
}

static uint32_t counted_import(const struct object_file *module, const char *name)
{
	return map_get(&module->counted_imports, map_key_of(name, strlen(name), 0));
}

uint32_t symbolizer_known_function(const struct symbolizer *symbolizer,
				   const struct object_file *module, const struct code_symbol *code)
{
	if (!module->number || !code->size)
		return 0;

	uint32_t number = map_get(&symbolizer->function_numbers, key_by_address(module, code)) ?:
				  counted_import(module, code->name);

	/* Among the aliases are the ifuncs that may choose the code. */
	for (char **alias = code->aliases; !number && alias && *alias; alias++)
		number = counted_import(module, *alias);
	return number;
}

uint32_t symbolizer_kernel_function(struct symbolizer *symbolizer, const char *name)
{
	const struct code_symbol code = { .name = name, .unit = "" };

	if (!symbolizer->kernel) {
		symbolizer_add_sampled_module(symbolizer, KERNEL_MODULE, "", NULL);
		symbolizer->kernel = vector_last(&symbolizer->sampled);
	}
	return symbolizer_sampled_function(symbolizer, symbolizer->kernel, code);
}

uint32_t symbolizer_add_address(struct symbolizer *symbolizer, struct object_file *module,
				const struct trace_sampled_address *sampled)
{
	uint32_t number = trace_writer_add(symbolizer->writer, BLOCK_SAMPLED_ADDRESSES, sampled);

	vector_set(&symbolizer->addresses, number, *sampled);
	if (module && !(sampled->flags & ADDRESS_IN_TRACER)) {
		module->has_addresses = module->wants_lines = true;
		locator_add(module, sampled->address, LOCATED_ADDRESS, number);
	}
	return number;
}

/* A library function goes by the name that the program used, since many may share an address. */
static uint32_t import_number(struct symbolizer *symbolizer, const struct ftr_site *site)
{
	const struct object_file *importer = symbolizer_module_at(symbolizer, site->hook);
	uint32_t offset = map_get(&importer->import_names, ftr_address_offset(site->hook));
	const char *name = offset ? (const char *)importer->import_text.items + offset - 1 : "";
	const struct code_symbol code = { site->function, .name = name, .unit = "" };

	return site_function(symbolizer, &code, true);
}

static struct trace_site record_of(struct symbolizer *symbolizer, const struct ftr_site *shared,
				   const struct call_site *site)
{
	struct trace_site record = { .function = site->function,
				     .style = style_of_site_kind(shared->kind) };

	if (site->role == ROLE_LEAVE)
		return record;
	if (site->is_inlined)
		record.flags = SITE_INLINED;
	else if (shared->flags & FTR_SITE_TAIL)
		record.flags = SITE_TAIL;
	else if (shared->flags & FTR_SITE_SIGNAL)
		record.flags = SITE_SIGNAL;
	if (shared->flags & FTR_SITE_NO_RETURN)
		record.flags |= SITE_OPEN_ENDED;
	record.hook_module = symbolizer_module_at(symbolizer, shared->hook)->number;
	record.hook_address = ftr_address_offset(shared->hook);
	if (site->is_inlined)
		return record;
	record.caller_module = symbolizer_module_at(symbolizer, shared->caller)->number;
	record.caller_address = ftr_address_offset(shared->caller);
	return record;
}

static uint32_t write_site(struct symbolizer *symbolizer, const struct ftr_site *shared,
			   const struct call_site *site)
{
	const struct trace_site record = record_of(symbolizer, shared, site);
	const uint32_t number = symbolizer_add_site(symbolizer, &record);

	symbolizer->has_inlined_calls |= site->is_inlined;
	symbolizer->has_open_ends |= record.flags & SITE_OPEN_ENDED && !site->is_library_call;
	symbolizer->has_stubs |= site->role == ROLE_STUBBED && !(record.flags & SITE_OPEN_ENDED);
	/* The return address may belong to the next line, so the byte before it is looked up. */
	if (record.caller_module && !(record.flags & ~SITE_OPEN_ENDED))
		locator_add(symbolizer_module_at(symbolizer, shared->caller),
			    record.caller_address - 1, LOCATED_SITE, number);
	return symbolizer->any_site.items[site->function] = number;
}

uint32_t symbolizer_write_variant(struct symbolizer *symbolizer, uint32_t index,
				  const struct call_site *site, unsigned flags, uint32_t number)
{
	const struct ftr_site shared = FTR_ENTRY(symbolizer->shared, sites, index);
	struct trace_site record = record_of(symbolizer, &shared, site);

	record.flags |= flags;
	if (number)
		trace_writer_replace(symbolizer->writer, BLOCK_SITES, number, &record);
	else
		number = symbolizer_add_site(symbolizer, &record);
	if (flags & SITE_UNTIMED)
		map_put(&symbolizer->untimed_sites, number, 1);
	return number;
}

/* A program may have thousands of coroutines, so each must not search all the symbols. */
static const struct symbol *symbol_named(struct object_file *module, const char *name,
					 size_t length)
{
	const struct symtab *symtab = &module->symtab;

	for (size_t number = module->symbol_numbers.count ? 0 : symtab->symbols.count; number;
	     number--) {
		const char *known = symbol_name(symtab, &symtab->symbols.items[number - 1]);

		map_put(&module->symbol_numbers, map_key_of(known, strlen(known), 0),
			(uint32_t)number);
	}

	const uint32_t number = map_get(&module->symbol_numbers, map_key_of(name, length, 0));

	return number ? &symtab->symbols.items[number - 1] : NULL;
}

/* clang splits a coroutine after placing its hooks, so these parts have only exit hooks. */
static const struct symbol *coroutine_of(struct object_file *module, const char *part)
{
	const char *suffix = strrchr(part, '.');

	if (!suffix || (strcmp(suffix, ".resume") != 0 && strcmp(suffix, ".destroy") != 0 &&
			strcmp(suffix, ".cleanup") != 0))
		return NULL;
	return symbol_named(module, part, (size_t)(suffix - part));
}

/* The index of a new shared site that stands for the part's missing entry hook, or 0. */
static uint32_t add_resumption(struct symbolizer *symbolizer, const struct code_symbol *part,
			       bool has_exit_hook)
{
	const uint32_t index = ftr_address_module(part->start);
	struct object_file *module = symbolizer_module(symbolizer, index);

	/* With other hooks, every site in the part would ask in vain. */
	if (!(has_exit_hook || module->has_cyg_hooks) ||
	    map_get(&symbolizer->first_places, part->start))
		return 0;

	const struct symbol *whole = coroutine_of(module, part->name);

	if (!whole)
		return 0;

	const struct code_symbol function = { .start = ftr_address_make(index, whole->address) };
	const uint32_t number =
		map_get(&symbolizer->function_numbers, key_by_address(module, &function));

	if (!has_exit_hook &&
	    (!number || symbolizer->styles.items[symbolizer->any_site.items[number]] != HOOK_CYG))
		return 0;

	const uint32_t site =
		__atomic_add_fetch(&symbolizer->shared->last_site, 1, __ATOMIC_RELAXED);

	if (site >= FTR_LENGTH(sites))
		return 0;
	FTR_ENTRY(symbolizer->shared, sites, site) = (struct ftr_site){ .hook = part->start + 1,
									.function = function.start,
									.kind = FTR_SITE_ENTER };
	map_put(&symbolizer->resumptions, part->start, site);
	return site;
}

static uint32_t resumption_of(struct symbolizer *symbolizer, const struct code_symbol *host,
			      bool has_exit_hook)
{
	return map_get(&symbolizer->resumptions, host->start) ?:
		       add_resumption(symbolizer, host, has_exit_hook);
}

static void describe_exit(struct symbolizer *symbolizer, const struct ftr_site *shared,
			  struct call_site *site)
{
	struct code_symbol function = find_code(symbolizer, shared->function, true);

	/* A hook that was jumped to returns where the function would have. */
	*site = (struct call_site){ .role = ROLE_LEAVE, .caller = shared->hook };
	site->flags = (uint8_t)shared->flags;
	site->function = site_function(symbolizer, &function, false);
	if (!(shared->flags & FTR_SITE_TAIL)) {
		const struct code_symbol host = find_code(symbolizer, shared->hook - 1, true);

		site->within = resumption_of(symbolizer, &host, is_copy_of(&host, &function));
	}
	site->output =
		symbolizer->any_site.items[site->function] ?: write_site(symbolizer, shared, site);
}

/* A recursive function may be inlined in itself. Its own hook is the first of them to run. */
static bool is_first_hook(struct symbolizer *symbolizer, const struct call_site *site,
			  ftr_address host)
{
	if (site->opens_host && !map_get(&symbolizer->first_places, host))
		map_put(&symbolizer->first_places, host, site->place);
	return site->opens_host && map_get(&symbolizer->first_places, host) == site->place;
}

/* Fills in what does not depend on the caller. */
static void describe_hook(struct symbolizer *symbolizer, const struct ftr_site *shared,
			  struct call_site *site)
{
	if (site->is_library_call) {
		site->function = import_number(symbolizer, shared);
		symbolizer_module_at(symbolizer, shared->hook)->wants_lines = true;
		return;
	}

	/* A return address may lie just past a function that ends in a call. */
	struct code_symbol host = find_code(symbolizer, shared->hook - 1, true);
	struct code_symbol function =
		site->role == ROLE_STUBBED ? host : find_code(symbolizer, shared->function, true);
	struct object_file *module = symbolizer_module_at(symbolizer, shared->hook);

	module->has_hooks = module->wants_lines = true;
	module->has_cyg_hooks |= site->role == ROLE_ENTER;
	/* Only a resumption has no caller. */
	if (site->role == ROLE_ENTER && shared->caller && host.start != function.start)
		site->within = resumption_of(symbolizer, &host, false);
	site->opens_host = !site->within && host.size && is_copy_of(&host, &function);
	site->function = site_function(symbolizer, &function, false);
	site->host = host_of(&host);
	site->is_inlined = site->role == ROLE_ENTER && site->host &&
			   !is_first_hook(symbolizer, site, host.start);
	/* A part of a function may yet turn out to be a coroutine's. */
	if (site->within || !strchr(host.name, '.'))
		symbolizer->places.items[site->place - 1] =
			(struct hook_place){ shared->function, *site };
}

/* An inlined call is made where its hook is, whoever called its host. So one record serves all. */
static uint32_t inlined_site(struct symbolizer *symbolizer, const struct ftr_site *shared,
			     const struct call_site *site)
{
	const uint64_t key = map_key(site->place, site->function);

	if (!map_get(&symbolizer->inlined_sites, key))
		map_put(&symbolizer->inlined_sites, key, write_site(symbolizer, shared, site));
	return map_get(&symbolizer->inlined_sites, key);
}

static void describe_entry(struct symbolizer *symbolizer, const struct ftr_site *shared,
			   struct call_site *site)
{
	const struct hook_place *place = keyed_get(&symbolizer->places, shared->hook);

	*site = (struct call_site){
		.role = shared->kind == FTR_SITE_ENTER ? ROLE_ENTER : ROLE_STUBBED,
		.is_library_call = shared->kind == FTR_SITE_LIBRARY,
		.place = (uint32_t)(place - symbolizer->places.items) + 1,
	};
	if (place->site.role == site->role && place->function == shared->function)
		*site = place->site;
	else
		describe_hook(symbolizer, shared, site);
	site->flags = (uint8_t)shared->flags;
	site->caller = shared->caller;

	struct code_symbol caller = find_code(symbolizer, shared->caller - 1, false);

	/* A patch has overwritten the call, so the runtime could not see it. */
	if (map_get(&symbolizer_module_at(symbolizer, shared->caller)->moved_calls,
		    ftr_address_offset(shared->caller)))
		site->flags &= ~FTR_SITE_UNCALLED;
	site->caller_host = host_of(&caller);
	if (!(site->flags & FTR_SITE_TAIL) && caller.size)
		site->called_within = resumption_of(symbolizer, &caller, false);
	site->output = (site->is_inlined ? inlined_site : write_site)(symbolizer, shared, site);
}

void symbolizer_describe(struct symbolizer *symbolizer, uint32_t index, struct call_site *site)
{
	const struct ftr_site shared = FTR_ENTRY(symbolizer->shared, sites, index);

	if (shared.kind == FTR_SITE_LEAVE) {
		describe_exit(symbolizer, &shared, site);
	} else if (shared.kind >= FTR_SITE_ENTER && shared.kind <= FTR_SITE_LIBRARY) {
		describe_entry(symbolizer, &shared, site);
		symbolizer->site_indices.items[site->output] = index;
	}
}
