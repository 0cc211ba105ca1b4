/* The symbolizer's files. One that both the runtime and the sampler tell of is one module. */
#include <sys/param.h>

#include "base/text.h"
#include "record/symbolize/mapped_file.h"
#include "record/symbolize/symbolizer.h"
#include "values/values.h"

static void module_deinit(struct object_file *module)
{
	if (module->hooks)
		hook_finder_deinit(module->hooks);
	free(module->hooks);
	if (module->planner)
		value_planner_destroy(module->planner);
	free(module->path);
	free(module->build_id);
	binary_destroy(module->binary);
	binary_destroy(module->for_lines);
	symtab_deinit(&module->symtab);
	map_deinit(&module->symbol_numbers);
	map_deinit(&module->moved_calls);
	map_deinit(&module->import_names);
	map_deinit(&module->counted_imports);
	vector_deinit(&module->import_text);
	vector_deinit(&module->unlocated);
}

void symbolizer_close_modules(struct symbolizer *symbolizer)
{
	vector_each(module, &symbolizer->sampled) {
		if ((*module)->is_shared)
			continue;
		module_deinit(*module);
		free(*module);
	}
	vector_each(module, &symbolizer->modules)
		module_deinit(module);
	vector_deinit(&symbolizer->sampled);
	vector_deinit(&symbolizer->modules);
}

/* The loader's path and the kernel's differ by symbolic links. */
static bool is_same_file(const struct object_file *a, const struct object_file *b)
{
	if (!a->path || strcmp(a->build_id, b->build_id) != 0)
		return false;
	if (!a->binary || !b->binary)
		return *a->build_id;

	const struct stat *first = &a->binary->status, *second = &b->binary->status;

	return first->st_ino == second->st_ino && first->st_dev == second->st_dev &&
	       !memcmp(&first->st_mtim, &second->st_mtim, sizeof(first->st_mtim)) &&
	       !binary_changed(a->binary);
}

static void take_binary(struct object_file *to, struct object_file *from)
{
	if (!to->binary) {
		to->binary = from->binary;
		from->binary = NULL;
	}
}

/* Takes over all that the sampler has made of the same file. */
static void adopt_sampled(struct symbolizer *symbolizer, struct object_file *module)
{
	vector_each(entry, &symbolizer->sampled) {
		struct object_file *sampled = *entry, fresh = *module;

		if (sampled->is_shared || !is_same_file(sampled, module))
			continue;
		*module = *sampled;
		module->path = fresh.path;
		fresh.path = sampled->path;
		take_binary(module, &fresh);
		module_deinit(&fresh);
		free(sampled);
		*entry = module;
		return;
	}
}

uint32_t symbolizer_module_number(struct symbolizer *symbolizer, struct object_file *module)
{
	if (!module->number)
		module->number =
			trace_writer_add(symbolizer->writer, BLOCK_MODULES,
					 &(struct trace_module){ module->path, module->build_id });
	return module->number;
}

static bool open_module(struct symbolizer *symbolizer, uint32_t index)
{
	struct ftr_module *shared = &symbolizer->shared->modules[index];

	if (!__atomic_load_n(&shared->identity, __ATOMIC_SEQ_CST))
		return false;
	vector_grow(&symbolizer->modules, index + 1);

	struct object_file *module = &symbolizer->modules.items[index];
	struct ftr_module file = *shared;

	file.path = MIN(file.path, FTR_LENGTH(paths));
	module->path = must(strndup(FTR_TABLE(symbolizer->shared, paths) + file.path,
				    MIN(file.path_length, FTR_LENGTH(paths) - file.path)));
	module->build_id = text_hex(file.build_id, MIN(file.build_id_length, FTR_MAX_BUILD_ID));
	module->binary = mapped_file_open(file.mapping, module->path, module->build_id);
	adopt_sampled(symbolizer, module);
	module->is_shared = true;
	module->is_executable = file.is_executable;
	trace_writer_put(symbolizer->writer, BLOCK_MODULES, &module->number,
			 &(struct trace_module){ module->path, module->build_id });
	return true;
}

struct object_file *symbolizer_module(struct symbolizer *symbolizer, uint32_t index)
{
	/*
	 * Untouched memory costs nothing, and callers keep pointers to modules, which must not
	 * move.
	 */
	vector_reserve(&symbolizer->modules, FTR_MAX_MODULES - symbolizer->modules.count);
	if (index >= symbolizer->modules.count || !symbolizer->modules.items[index].path) {
		if (!index || index >= FTR_MAX_MODULES || !open_module(symbolizer, index))
			index = 0;
		vector_grow(&symbolizer->modules, 1);
	}
	return &symbolizer->modules.items[index];
}

struct object_file *symbolizer_retry_module(struct symbolizer *symbolizer, uint32_t index)
{
	struct object_file *module = symbolizer_module(symbolizer, index);

	if (module->path && !module->binary && !module->symbols_wanted)
		module->binary = mapped_file_open(symbolizer->shared->modules[index].mapping,
						  module->path, module->build_id);
	return module;
}

uint32_t symbolizer_add_sampled_module(struct symbolizer *symbolizer, const char *path,
				       const char *build_id, struct binary *binary)
{
	struct object_file *known = NULL, fresh = {
		.path = text_copy(path),
		.build_id = binary ? binary_build_id(binary) : text_copy(build_id),
		.binary = binary,
	};

	vector_each(entry, &symbolizer->sampled)
		if (is_same_file(*entry, &fresh)) {
			take_binary(*entry, &fresh);
			module_deinit(&fresh);
			return (uint32_t)(entry - symbolizer->sampled.items);
		}
	vector_each(module, &symbolizer->modules)
		if (!known && is_same_file(module, &fresh))
			known = module;
	if (known) {
		take_binary(known, &fresh);
		module_deinit(&fresh);
	} else {
		*(known = NEW(struct object_file)) = fresh;
	}
	vector_push(&symbolizer->sampled, known);
	return (uint32_t)symbolizer->sampled.count - 1;
}

struct code_symbol object_file_code(const struct object_file *module, const struct symbol *symbol,
				    ftr_address start)
{
	const struct symtab *symtab = &module->symtab;

	return (struct code_symbol){ start,
				     symbol->size,
				     symbol_name(symtab, symbol),
				     symbol_unit(symtab, symbol),
				     symbol_aliases(symtab, symbol),
				     symbol->peers };
}

void symbolizer_read_symbols(struct object_file *module)
{
	if (!module->symtab.strings.count && module->binary && !binary_changed(module->binary))
		symtab_init(&module->symtab, module->binary);
}

void symbolizer_load_symbols(struct object_file *module)
{
	if (!module->symbols_wanted)
		symbolizer_read_symbols(module);
	module->symbols_wanted = true;
}

bool object_file_hooks(struct object_file *module)
{
	if (!module->binary || binary_changed(module->binary))
		return false;
	if (!module->hooks) {
		symbolizer_load_symbols(module);
		module->hooks = NEW(struct hook_finder);
		hook_finder_init(module->hooks, module->binary, &module->symtab);
	}
	return true;
}
