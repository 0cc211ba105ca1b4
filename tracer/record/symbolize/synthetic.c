/* The catalog's named calls, which are functions of a module that is no file. */
#include <ftr/synthetic.h>
#include <sys/param.h>
#include <xxhash.h>

#include "record/symbolize/symbolizer.h"

void catalog_forget_named(struct catalog *catalog)
{
	vector_each(text, &catalog->named.texts)
		free(*text);
	vector_deinit(&catalog->named.texts);
	vector_deinit(&catalog->named.sites);
	map_deinit(&catalog->named.first_sites);
}

/* Moves the offset on to the next text. */
static char *copy_text(struct catalog *catalog, uint64_t *offset)
{
	size_t start = MIN(*offset, FTR_LENGTH(names) - 1);
	char *text = must(strndup(FTR_TABLE(catalog->shared, names) + start,
				  MIN(FTR_MAX_SYNTHETIC_TEXT, FTR_LENGTH(names) - start)));

	*offset = start + strlen(text) + 1;
	vector_push(&catalog->named.texts, text);
	return text;
}

static uint32_t write_named(struct catalog *catalog, char *name, char *file, uint32_t line,
			    enum hook_style style)
{
	struct trace_writer *writer = catalog->writer;
	bool is_region = style == HOOK_REGION;
	uint32_t *module = is_region ? &catalog->named.region_module : &catalog->named.module;

	if (!*module)
		*module = trace_writer_add(
			writer, BLOCK_MODULES,
			&(struct trace_module){ is_region ? REGION_MODULE : PYTHON_MODULE, "" });

	struct trace_function record = { .module = *module, .name = name, .unit = "" };
	uint32_t function = trace_writer_add(writer, BLOCK_FUNCTIONS, &record);
	uint32_t site = catalog_add_site(
		catalog, &(struct trace_site){ .function = function, .style = style });

	if (*file)
		trace_writer_add(writer, BLOCK_LOCATIONS,
				 &(struct trace_location){
					 function, catalog_source_number(catalog, file), line });
	vector_grow(&catalog->any_site, (size_t)function + 1);
	vector_grow(&catalog->functions, (size_t)function + 1);
	catalog->functions.items[function] = (struct catalog_code){ .name = name, .unit = file };
	return catalog->any_site.items[function] = site;
}

uint32_t catalog_describe_named(struct catalog *catalog, uint32_t index, struct catalog_code *code)
{
	if (!index || index >= FTR_MAX_SITES)
		return 0;

	struct ftr_site shared = FTR_ENTRY(catalog->shared, sites, index);

	if (shared.kind != FTR_SITE_SYNTHETIC)
		return 0;

	char *name = copy_text(catalog, &shared.function);
	char *file = copy_text(catalog, &shared.function);
	enum hook_style style = shared.flags == FTR_SYNTHETIC_REGION ? HOOK_REGION : HOOK_PYTHON;
	/* Racing threads may have made the site twice. */
	uint64_t key =
		XXH3_64bits_withSeed(&shared.caller, sizeof(shared.caller), shared.hook + style);

	if (!map_get(&catalog->named.first_sites, key))
		map_put(&catalog->named.first_sites, key,
			write_named(catalog, name, file, (uint32_t)shared.caller, style));
	*code = (struct catalog_code){ .name = name, .unit = file };
	vector_grow(&catalog->named.sites, (size_t)index + 1);
	return catalog->named.sites.items[index] = map_get(&catalog->named.first_sites, key);
}
