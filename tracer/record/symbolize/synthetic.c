#include "record/symbolize/synthetic.h"

#include <sys/param.h>

#include "base/text.h"
#include "record/symbolize/locator.h"
#include "symbols/demangle/python_names.h"

/* Moves the offset on to the next text. */
static char *copy_text(struct symbolizer *symbolizer, uint64_t *offset)
{
	size_t start = MIN(*offset, FTR_LENGTH(names) - 1);
	char *text = must(strndup(FTR_TABLE(symbolizer->shared, names) + start,
				  MIN(FTR_MAX_SYNTHETIC_TEXT, FTR_LENGTH(names) - start)));

	*offset = start + strlen(text) + 1;
	return vector_push(&symbolizer->synthetic.texts, text);
}

static void write_function(struct symbolizer *symbolizer, struct synthetic_function *function)
{
	struct synthetic_sites *synthetic = &symbolizer->synthetic;
	struct trace_writer *writer = symbolizer->writer;
	const bool is_region = !function->python_module;
	uint32_t *module = is_region ? &synthetic->region_module : &synthetic->module;
	char *label = vector_push(&synthetic->texts,
				  python_label(function->python_module ?: "", function->name));

	if (!*module)
		*module = trace_writer_add(
			writer, BLOCK_MODULES,
			&(struct trace_module){ is_region ? REGION_MODULE : PYTHON_MODULE, "" });
	function->source = *function->file ? locator_source_number(symbolizer, function->file) : 0;

	const uint64_t place = map_key_of(label, strlen(label),
					  map_key(function->source, function->line) + is_region);
	const uint32_t earlier = map_get(&synthetic->namesakes, place);

	map_put(&synthetic->namesakes, place, earlier + 1);
	function->ordinal = earlier;
	function->number = trace_writer_add(
		writer, BLOCK_FUNCTIONS,
		&(struct trace_function){ *module, earlier, .name = (char *)function->name,
					  .python_module = (char *)function->python_module });
	if (function->source)
		trace_writer_add(writer, BLOCK_LOCATIONS,
				 &(struct trace_location){ function->number, function->source,
							   function->line });
	vector_set(&symbolizer->functions, function->number,
		   (struct code_symbol){ .name = label, .unit = function->file });
}

/* It is all zero if the site is no function's. Racing threads may have made the site twice. */
static struct synthetic_function function_of(struct symbolizer *symbolizer, struct ftr_site shared)
{
	const bool is_region = shared.flags & FTR_SYNTHETIC_REGION;

	if (shared.kind != FTR_SITE_SYNTHETIC || shared.flags & FTR_SYNTHETIC_CALL)
		return (struct synthetic_function){ 0 };

	struct synthetic_function *function = keyed_get(
		&symbolizer->synthetic.functions,
		map_key_of(&shared.caller, sizeof(shared.caller), shared.hook + is_region));

	if (!function->number) {
		function->name = copy_text(symbolizer, &shared.function);
		function->file = copy_text(symbolizer, &shared.function);
		function->python_module =
			is_region ? NULL : copy_text(symbolizer, &shared.function);
		function->line = (uint32_t)shared.caller;
		write_function(symbolizer, function);
	}
	return *function;
}

static struct synthetic_site site_of(struct symbolizer *symbolizer,
				     struct synthetic_function function, unsigned traits,
				     struct trace_call_line line)
{
	struct synthetic_site site = {
		.record = { function.number,
			    traits & FTR_SYNTHETIC_REGION  ? HOOK_REGION :
			    traits & FTR_SYNTHETIC_BUILTIN ? HOOK_BUILTIN :
							     HOOK_PYTHON,
			    .flags = (traits & FTR_SYNTHETIC_LIBRARY ? SITE_OF_LIBRARY : 0) |
				     (traits & FTR_SYNTHETIC_COROUTINE ? SITE_COROUTINE : 0) },
		.function = function,
	};
	const uint64_t key = map_key_of(&line, sizeof(line), map_key(function.number, traits));

	site.number = map_get(&symbolizer->synthetic.first_sites, key);
	if (site.number || !function.number)
		return site;
	line.site = site.number = symbolizer_add_site(symbolizer, &site.record);
	map_put(&symbolizer->synthetic.first_sites, key, site.number);
	vector_set(&symbolizer->any_site, function.number, site.number);
	if (line.source)
		trace_writer_add(symbolizer->writer, BLOCK_CALL_LINES, &line);
	return site;
}

struct synthetic_site symbolizer_describe_synthetic(struct symbolizer *symbolizer, uint32_t index)
{
	struct trace_call_line line = { 0 };

	if (!index || index >= FTR_MAX_SITES)
		return (struct synthetic_site){ 0 };

	struct ftr_site shared = FTR_ENTRY(symbolizer->shared, sites, index);

	if (shared.kind == FTR_SITE_SYNTHETIC && shared.flags & FTR_SYNTHETIC_CALL) {
		line.line = (uint32_t)shared.caller;
		line.source =
			function_of(symbolizer, FTR_ENTRY(symbolizer->shared, sites, shared.hook))
				.source;
		shared = FTR_ENTRY(symbolizer->shared, sites, shared.hook >> 32);
	}

	const struct synthetic_site site =
		site_of(symbolizer, function_of(symbolizer, shared), shared.flags, line);

	if (site.number)
		vector_set(&symbolizer->synthetic.sites, index, site.number);
	return site;
}

struct synthetic_site symbolizer_describe_forked_child(struct symbolizer *symbolizer)
{
	struct synthetic_function *function = keyed_get(&symbolizer->synthetic.functions, 0);

	if (!function->number) {
		*function =
			(struct synthetic_function){ FORKED_CHILD_NAME, "", .python_module = "" };
		write_function(symbolizer, function);
	}
	return site_of(symbolizer, *function, 0, (struct trace_call_line){ 0 });
}
