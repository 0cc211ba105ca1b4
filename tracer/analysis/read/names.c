#include "analysis/read/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/order.h"
#include "base/text.h"
#include "symbols/demangle/instances.h"
#include "symbols/demangle/python_names.h"
#include "symbols/pattern.h"

/* A linker may fold thousands of empty functions into one. */
#define MAX_FOLDED_IN_LABEL 24

static char *display_name(const struct logical_function *function, enum demangling style)
{
	const struct trace_function *copy = function->first_copy;

	if (function->python_module)
		return python_label(function->python_module, copy->name);
	if (*copy->name)
		return demangle(copy->name, style);
	return name_by_address(function->module, copy->address);
}

/* Compares equal for the copies of one source function. */
static int compare_functions(const void *left, const void *right)
{
	const struct logical_function *a = left, *b = right;

	const int order = strcmp(a->name, b->name)	       ?:
				  strcmp(a->module, b->module) ?:
				  strcmp(a->file, b->file)     ?:
								 COMPARE(a->line, b->line);

	if (order || !a->line || a->python_module)
		return order ?: COMPARE(a->first_copy->address, b->first_copy->address);
	return strcmp(a->instance, b->instance);
}

static int by_function_then_number(const void *left, const void *right)
{
	const struct logical_function *a = left, *b = right;

	return compare_functions(a, b) ?: COMPARE(a->first_copy, b->first_copy);
}

enum qualifier {
	BY_NOTHING,
	BY_FILE_NAME,
	BY_MODULE_NAME,
	BY_LINE,
	BY_FILE_PATH,
	BY_ORDINAL,
	BY_PATH_AND_ORDINAL,
	BY_SIGNATURE,
	BY_MODULE_PATH,
	BY_ADDRESS,
};

/* Returns the qualifier's text, which is empty if the function has none of that kind. */
static char *qualify(const struct logical_function *function, enum qualifier qualifier)
{
	switch (qualifier) {
	case BY_NOTHING:
		return text_copy("");
	case BY_FILE_NAME:
		return text_copy(text_basename(function->file));
	case BY_MODULE_NAME:
		return text_copy(text_basename(function->module));
	case BY_LINE:
		return function->line ? text_format("%s:%" PRIu64, text_basename(function->file),
						    function->line) :
					text_copy("");
	case BY_FILE_PATH:
		return text_copy(function->file);
	case BY_ORDINAL:
	case BY_PATH_AND_ORDINAL:
		return !function->python_module || !function->line ?
			       text_copy("") :
			       text_format("%s:%" PRIu64 ORDINAL_FORMAT,
					   qualifier == BY_ORDINAL ? text_basename(function->file) :
								     function->file,
					   function->line, function->first_copy->address + 1);
	case BY_SIGNATURE:
		return demangle(function->first_copy->name, DEMANGLE_FULL);
	case BY_MODULE_PATH:
		return text_copy(function->module);
	default:
		return text_format("%s+0x%" PRIx64, text_basename(function->module),
				   function->first_copy->address);
	}
}

static bool tells_apart(const struct logical_function *group, size_t count,
			enum qualifier qualifier)
{
	char **texts = NEW_ARRAY(char *, count + 1);
	bool distinct = true;

	for (size_t i = 0; i < count; i++) {
		texts[i] = qualify(&group[i], qualifier);
		text_append(&texts[i], "\n%s", group[i].instance);
	}
	qsort(texts, count, sizeof(*texts), compare_texts);
	for (size_t i = 1; i < count; i++)
		distinct &= strcmp(texts[i - 1], texts[i]) != 0;
	words_destroy(texts);
	return distinct;
}

/*
 * Reserved names are such as __libc_malloc. Mangled names, and those in Fortran's modules, only
 * look so.
 */
static bool is_reserved(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == '_' || isupper((unsigned char)symbol[1])) &&
	       symbol[1] != 'Z' && symbol[1] != 'R' && !strstr(symbol, "_MOD_");
}

/* A C library gives one function a family of names, some of which are reserved. */
static bool has_family(const struct trace_function *copy)
{
	for (char **alias = copy->aliases; *alias; alias++)
		if (is_reserved(*alias) && text_ends_with(*alias, copy->name))
			return true;
	return is_reserved(copy->name);
}

/* Clones, a template's instances and the variants of a constructor all have one stem. */
static void add_folded(struct logical_function *function, const struct trace_function *copy,
		       enum demangling style)
{
	CLEANUP(spellings_deinit) struct spellings own = { .symbol = copy->name };

	if (!copy->peers || has_family(copy))
		return;
	for (size_t i = 0; i < copy->peers && copy->aliases[i]; i++) {
		CLEANUP(spellings_deinit)
		struct spellings other = { .symbol = copy->aliases[i] };

		if (!is_reserved(other.symbol) &&
		    strcmp(spellings_stem(&other), spellings_stem(&own)) != 0)
			vector_push(&function->folded, demangle(other.symbol, style));
	}
}

static void add_copy(struct logical_function *function, const struct trace_function *copy,
		     enum demangling style)
{
	if (copy != function->first_copy)
		vector_push(&function->aliases, copy->name);
	for (char **alias = copy->aliases; *alias; alias++)
		vector_push(&function->aliases, *alias);
	add_folded(function, copy, style);
}

char *folded_text(const struct logical_function *function)
{
	AUTO_FREE char *list =
		text_list(function->folded.items, function->folded.count, MAX_FOLDED_IN_LABEL);
	AUTO_FREE char *printable = text_printable(list);

	return text_format(FOLDED_WORD "%s", printable);
}

/* Frees the text, and returns it with " (QUALIFIER)" after it unless that is empty. */
static char *append_qualifier(char *text, const char *qualifier)
{
	AUTO_FREE char *printable = text_printable(qualifier), *before = text;

	return *qualifier ? text_format("%s (%s)", before, printable) : text_copy(before);
}

static bool is_lambda(const struct logical_function *function)
{
	return text_ends_with(function->name, "{{closure}}") ||
	       strstr(function->name, "::{closure#") ||
	       (text_ends_with(function->name, "::operator()") &&
		(strstr(function->name, "{lambda#") || strstr(function->name, "::$_")));
}

/* Returns whether they are instances of a template. */
static bool shorten_instances_of(struct logical_function *group, size_t count)
{
	AUTO_FREE char **texts = NEW_ARRAY(char *, count);
	bool has_any = false;

	for (size_t i = 0; i < count; i++)
		has_any |= *(texts[i] = group[i].instance);
	if (has_any)
		shorten_instances(texts, count);
	for (size_t i = 0; i < count; i++)
		group[i].instance = texts[i];
	return has_any;
}

static void label_namesakes(struct logical_function *group, size_t count)
{
	const bool are_instances = shorten_instances_of(group, count);
	/* A lambda's number tells nobody which it is. */
	enum qualifier qualifier = is_lambda(group) && group->line ? BY_LINE : BY_NOTHING;

	while (count > 1 && qualifier < BY_ADDRESS &&
	       ((are_instances && qualifier == BY_SIGNATURE) ||
		!tells_apart(group, count, qualifier)))
		qualifier++;
	for (struct logical_function *function = group; function < group + count; function++) {
		/* The only code of a line needs no number. */
		const bool is_alone =
			qualifier == BY_ORDINAL && !function->first_copy->address &&
			(function + 1 == group + count || !function[1].first_copy->address);
		AUTO_FREE char *detail = qualify(function, is_alone ? BY_LINE : qualifier);
		AUTO_FREE char *instance = text_format(
			"%s%s", *function->instance ? INSTANCE_WORD : "", function->instance);
		/* A signature contains the name, so it replaces the name. */
		bool is_signature = qualifier == BY_SIGNATURE;
		char *label = text_printable(is_signature ? detail : function->name);
		size_t length = strlen(label);

		name_list_sort(&function->folded);

		AUTO_FREE char *folded =
			function->folded.count ? folded_text(function) : text_copy("");

		function->label = append_qualifier(
			append_qualifier(append_qualifier(label, is_signature ? "" : detail),
					 instance),
			folded);
		function->qualifiers = function->label + length;
	}
}

static struct logical_function made_up_function(const struct trace *trace, const char *name)
{
	return (struct logical_function){ .name = text_copy(name),
					  .first_copy = trace->functions.items,
					  .instance = text_copy(""),
					  .qualifiers = "",
					  .module = "",
					  .file = "" };
}

static void list_functions(struct names *names, const struct trace *trace, enum demangling style)
{
	vector_push(&names->functions, made_up_function(trace, ""));
	vector_each(copy, &trace->functions) {
		struct logical_function function = {
			.first_copy = copy,
			.module = trace->modules.items[copy->module].path,
			.file = copy->unit,
		};

		if (!strcmp(function.module, PYTHON_MODULE))
			function.python_module = copy->python_module;
		function.name = display_name(&function, style);
		function.instance =
			style == DEMANGLE_SHORT ? instance_arguments(copy->name) : text_copy("");
		vector_push(&names->functions, function);
	}
	vector_each(location, &trace->locations) {
		struct logical_function *function = &names->functions.items[1 + location->function];

		if (location->function && location->source) {
			function->file = trace->sources.items[location->source].path;
			function->line = location->line;
		}
	}
	for (size_t i = 1; i < trace->sites.count; i++) {
		const struct trace_site *site = &trace->sites.items[i];
		struct logical_function *function = &names->functions.items[1 + site->function];

		function->is_called = true;
		function->is_open_ended |= site->flags & SITE_OPEN_ENDED;
		function->is_coroutine |= site->flags & SITE_COROUTINE;
		if (site->flags & SITE_COUNTED)
			function->step = MAX(function->step,
					     site->flags & SITE_OFF ? STEP_OFF : STEP_COUNTED);
		function->has_hooks |= site->function && site->style != HOOK_LIBRARY;
	}
}

/* Whether a sampled function is the one that library calls know only by its name. */
static bool is_import_of(const struct logical_function *import,
			 const struct logical_function *sampled)
{
	return import->is_called && !import->first_copy->size && !sampled->is_called &&
	       !strcmp(import->name, sampled->name) && !strcmp(import->module, sampled->module);
}

/*
 * Merges the other function into the kept one, and uses it up. False if they are different
 * functions.
 */
static bool merge_functions(struct logical_function *kept, struct logical_function *other)
{
	if (is_import_of(other, kept))
		kept->first_copy = other->first_copy;
	else if (compare_functions(kept, other) && !is_import_of(kept, other))
		return false;
	kept->is_called |= other->is_called;
	kept->is_open_ended |= other->is_open_ended;
	kept->is_coroutine |= other->is_coroutine;
	kept->step = MAX(kept->step, other->step);
	kept->has_hooks |= other->has_hooks;
	free(other->name);
	free(other->instance);
	return true;
}

static void name_addresses(struct names *names, const struct trace *trace, const uint32_t *by_copy)
{
	names->by_address = NEW_ARRAY(uint32_t, trace->sampled_addresses.count);
	for (size_t i = 0; i < trace->sampled_addresses.count; i++) {
		const struct trace_sampled_address *sampled_address =
			&trace->sampled_addresses.items[i];

		if (sampled_address->flags & ADDRESS_IN_TRACER && !names->tracer) {
			names->tracer = (uint32_t)names->functions.count;
			vector_push(&names->functions, made_up_function(trace, TRACER_NAME));
			vector_last(&names->functions).label = text_copy(TRACER_NAME);
		}
		names->by_address[i] = sampled_address->flags & ADDRESS_IN_TRACER ?
					       names->tracer :
					       by_copy[sampled_address->function];
	}
}

static int is_name_of(const void *name, const void *function)
{
	return strcmp(name, ((const struct logical_function *)function)->name);
}

void names_init(struct names *names, const struct trace *trace, enum demangling style)
{
	AUTO_FREE uint32_t *by_copy = NEW_ARRAY(uint32_t, trace->functions.count);
	size_t kept = 1;

	*names = (struct names){ .by_site = NEW_ARRAY(uint32_t, trace->sites.count),
				 .style = style };
	list_functions(names, trace, style);

	struct logical_function *functions = names->functions.items;

	qsort(functions + 1, trace->functions.count, sizeof(*functions), by_function_then_number);
	for (struct logical_function *function = functions + 1;
	     function < functions + names->functions.count; function++) {
		size_t copy = (size_t)(function->first_copy - trace->functions.items);

		if (kept == 1 || !merge_functions(&functions[kept - 1], function))
			functions[kept++] = *function;
		by_copy[copy] = (uint32_t)kept - 1;
		add_copy(&functions[kept - 1], &trace->functions.items[copy], style);
	}
	names->functions.count = kept;
	for (size_t first = 0, end; first < kept; first = end) {
		for (end = first + 1;
		     end < kept && !strcmp(functions[first].name, functions[end].name);)
			end++;
		label_namesakes(functions + first, end - first);
	}
	vector_each(function, &names->functions)
		function->needs_module = function->python_module &&
					 strcmp(function->name, data_name(function)) != 0 &&
					 bsearch(data_name(function), functions, kept,
						 sizeof(*functions), is_name_of);
	for (size_t site = 1; site < trace->sites.count; site++)
		names->by_site[site] = by_copy[trace->sites.items[site].function];
	name_addresses(names, trace, by_copy);
}

void names_deinit(struct names *names)
{
	vector_each(function, &names->functions) {
		free(function->name);
		free(function->label);
		free(function->instance);
		name_list_deinit(&function->folded);
		vector_deinit(&function->aliases);
	}
	vector_deinit(&names->functions);
	free(names->by_site);
	free(names->by_address);
}

static bool demangles_to(const char *symbol, enum demangling style, const char *text)
{
	AUTO_FREE char *name = demangle(symbol, style);

	return !strcmp(name, text);
}

static bool symbol_is_called(const char *symbol, const char *text)
{
	return *text && (!strcmp(symbol, text) || demangles_to(symbol, DEMANGLE_SIMPLE, text) ||
			 (strpbrk(text, "(:") && demangles_to(symbol, DEMANGLE_FULL, text)));
}

bool function_is_called(const struct logical_function *function, const char *text)
{
	AUTO_FREE char *full = function->python_module ? python_full_name(function->python_module,
									  data_name(function)) :
							 NULL;

	if (full && !strcmp(full, text))
		return true;
	vector_each(alias, &function->aliases)
		if (symbol_is_called(*alias, text))
			return true;
	return !strcmp(function->name, text) || !strcmp(function->label, text) ||
	       (!function->needs_module && symbol_is_called(function->first_copy->name, text));
}

bool function_shows_parameters(const struct names *names, const struct logical_function *function)
{
	const char *symbol = function->first_copy->name;

	return names->style == DEMANGLE_FULL && text_starts_with(symbol, "_Z") &&
	       strchr(function->name, '(') && !is_rust_symbol(symbol);
}
