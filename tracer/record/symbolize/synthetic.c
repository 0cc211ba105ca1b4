/* The symbolizer's synthetic frames, which are functions of a module that is no file. */
#include <ftr/synthetic.h>
#include <sys/param.h>

#include "record/symbolize/locator.h"

/* Moves the offset on to the next text. */
static char *copy_text(struct symbolizer *symbolizer, uint64_t *offset)
{
	size_t start = MIN(*offset, FTR_LENGTH(names) - 1);
	char *text = must(strndup(FTR_TABLE(symbolizer->shared, names) + start,
				  MIN(FTR_MAX_SYNTHETIC_TEXT, FTR_LENGTH(names) - start)));

	*offset = start + strlen(text) + 1;
	vector_push(&symbolizer->synthetic.texts, text);
	return text;
}

static uint32_t write_synthetic(struct symbolizer *symbolizer, char *name, char *file,
				uint32_t line, enum hook_style style)
{
	struct trace_writer *writer = symbolizer->writer;
	bool is_region = style == HOOK_REGION;
	uint32_t *module =
		is_region ? &symbolizer->synthetic.region_module : &symbolizer->synthetic.module;

	if (!*module)
		*module = trace_writer_add(
			writer, BLOCK_MODULES,
			&(struct trace_module){ is_region ? REGION_MODULE : PYTHON_MODULE, "" });

	struct trace_function record = { .module = *module, .name = name, .unit = "" };
	uint32_t function = trace_writer_add(writer, BLOCK_FUNCTIONS, &record);
	uint32_t site = symbolizer_add_site(
		symbolizer, &(struct trace_site){ .function = function, .style = style });

	if (*file)
		trace_writer_add(writer, BLOCK_LOCATIONS,
				 &(struct trace_location){
					 function, locator_source_number(symbolizer, file), line });
	vector_set(&symbolizer->functions, function,
		   (struct code_symbol){ .name = name, .unit = file });
	return vector_set(&symbolizer->any_site, function, site);
}

uint32_t symbolizer_describe_synthetic(struct symbolizer *symbolizer, uint32_t index,
				       struct code_symbol *code)
{
	if (!index || index >= FTR_MAX_SITES)
		return 0;

	struct ftr_site shared = FTR_ENTRY(symbolizer->shared, sites, index);

	if (shared.kind != FTR_SITE_SYNTHETIC)
		return 0;

	char *name = copy_text(symbolizer, &shared.function);
	char *file = copy_text(symbolizer, &shared.function);
	enum hook_style style = shared.flags == FTR_SYNTHETIC_REGION ? HOOK_REGION : HOOK_PYTHON;
	/* Racing threads may have made the site twice. */
	uint64_t key = map_key_of(&shared.caller, sizeof(shared.caller), shared.hook + style);

	if (!map_get(&symbolizer->synthetic.first_sites, key))
		map_put(&symbolizer->synthetic.first_sites, key,
			write_synthetic(symbolizer, name, file, (uint32_t)shared.caller, style));
	*code = (struct code_symbol){ .name = name, .unit = file };
	return vector_set(&symbolizer->synthetic.sites, index,
			  map_get(&symbolizer->synthetic.first_sites, key));
}
