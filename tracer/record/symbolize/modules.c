/* The catalog's files. One that both the runtime and the sampler tell of is one module. */
#include <fcntl.h>
#include <sys/param.h>

#include "base/text.h"
#include "record/symbolize/symbolizer.h"
#include "record/symbolize/mapped_file.h"

static void module_deinit(struct catalog_module *module)
{
	free(module->path);
	free(module->build_id);
	binary_destroy(module->binary);
	symtab_deinit(&module->symtab);
	map_deinit(&module->moved_calls);
	map_deinit(&module->import_names);
	vector_deinit(&module->import_text);
	vector_deinit(&module->unlocated);
}

void catalog_close_modules(struct catalog *catalog)
{
	vector_each(module, &catalog->sampled) {
		if ((*module)->is_shared)
			continue;
		module_deinit(*module);
		free(*module);
	}
	vector_each(module, &catalog->modules)
		module_deinit(module);
	vector_deinit(&catalog->sampled);
	vector_deinit(&catalog->modules);
}

struct binary *catalog_open_binary(const char *place, const char *path, const char *build_id)
{
	int fd = open(place, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct binary *binary = fd < 0 ? NULL : binary_create(fd, path);
	AUTO_FREE char *found = binary ? binary_build_id(binary) : NULL;

	if (found && (!*build_id || !strcmp(found, build_id)))
		return binary;
	binary_destroy(binary);
	return NULL;
}

/* The loader's path and the kernel's differ by symbolic links. */
static bool is_same_file(const struct catalog_module *a, const struct catalog_module *b)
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

static void take_binary(struct catalog_module *to, struct catalog_module *from)
{
	if (!to->binary) {
		to->binary = from->binary;
		from->binary = NULL;
	}
}

/* Takes over all that the sampler has made of the same file. */
static void adopt_sampled(struct catalog *catalog, struct catalog_module *module)
{
	vector_each(entry, &catalog->sampled) {
		struct catalog_module *sampled = *entry, fresh = *module;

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

uint32_t catalog_module_number(struct catalog *catalog, struct catalog_module *module)
{
	if (!module->number)
		module->number =
			trace_writer_add(catalog->writer, BLOCK_MODULES,
					 &(struct trace_module){ module->path, module->build_id });
	return module->number;
}

static bool open_module(struct catalog *catalog, uint32_t index)
{
	struct ftr_module *shared = &catalog->shared->modules[index];

	if (!__atomic_load_n(&shared->identity, __ATOMIC_SEQ_CST))
		return false;
	vector_grow(&catalog->modules, index + 1);

	struct catalog_module *module = &catalog->modules.items[index];
	struct ftr_module file = *shared;

	file.path = MIN(file.path, FTR_LENGTH(paths));
	module->path = must(strndup(FTR_TABLE(catalog->shared, paths) + file.path,
				    MIN(file.path_length, FTR_LENGTH(paths) - file.path)));
	module->build_id = text_hex(file.build_id, MIN(file.build_id_length, FTR_MAX_BUILD_ID));
	module->binary = mapped_file_open(file.mapping, module->path, module->build_id);
	adopt_sampled(catalog, module);
	module->is_shared = true;
	module->is_executable = file.is_executable;
	if (module->number)
		trace_writer_replace(catalog->writer, BLOCK_MODULES, module->number,
				     &(struct trace_module){ module->path, module->build_id });
	catalog_module_number(catalog, module);
	return true;
}

struct catalog_module *catalog_module(struct catalog *catalog, uint32_t index)
{
	/* Untouched room costs nothing, and others keep pointers into these. */
	vector_reserve(&catalog->modules, FTR_MAX_MODULES - catalog->modules.count);
	if (index >= catalog->modules.count || !catalog->modules.items[index].path) {
		if (!index || index >= FTR_MAX_MODULES || !open_module(catalog, index))
			index = 0;
		vector_grow(&catalog->modules, 1);
	}
	return &catalog->modules.items[index];
}

uint32_t catalog_add_sampled_module(struct catalog *catalog, const char *path, const char *build_id,
				    struct binary *binary)
{
	struct catalog_module *known = NULL, fresh = {
		.path = text_copy(path),
		.build_id = binary ? binary_build_id(binary) : text_copy(build_id),
		.binary = binary,
	};

	vector_each(entry, &catalog->sampled)
		if (is_same_file(*entry, &fresh)) {
			take_binary(*entry, &fresh);
			module_deinit(&fresh);
			return (uint32_t)(entry - catalog->sampled.items);
		}
	vector_each(module, &catalog->modules)
		if (!known && is_same_file(module, &fresh))
			known = module;
	if (known) {
		take_binary(known, &fresh);
		module_deinit(&fresh);
	} else {
		*(known = NEW(struct catalog_module)) = fresh;
	}
	vector_push(&catalog->sampled, known);
	return (uint32_t)catalog->sampled.count - 1;
}

void catalog_read_symbols(struct catalog_module *module)
{
	if (!module->symtab.strings.count && module->binary && !binary_changed(module->binary))
		symtab_init(&module->symtab, module->binary);
}

void catalog_load_symbols(struct catalog_module *module)
{
	if (!module->symbols_wanted)
		catalog_read_symbols(module);
	module->symbols_wanted = true;
}
