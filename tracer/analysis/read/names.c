#include "analysis/read/names.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/order.h"
#include "base/text.h"
#include "symbols/pattern.h"

/* A linker may fold thousands of empty functions into one. */
#define MOST_FOLDED_IN_LABEL 24

static char *display_name(const struct routine *routine, enum demangling style)
{
	const struct trace_function *function = routine->function;

	if (*function->name)
		return demangle(function->name, style);
	return name_by_address(routine->module, function->address);
}

/* 0 for copies of one source function. */
static int compare_routines(const void *left, const void *right)
{
	const struct routine *a = left, *b = right;

	return strcmp(a->name, b->name)		    ?:
		       strcmp(a->module, b->module) ?:
		       strcmp(a->file, b->file)	    ?:
		       COMPARE(a->line, b->line)    ?:
		       a->line			    ? 0 :
				 COMPARE(a->function->address, b->function->address);
}

static int by_routine_then_number(const void *left, const void *right)
{
	const struct routine *a = left, *b = right;

	return compare_routines(a, b) ?: COMPARE(a->function, b->function);
}

enum qualifier {
	BY_FILE_NAME,
	BY_MODULE_NAME,
	BY_LINE,
	BY_FILE_PATH,
	BY_SIGNATURE,
	BY_MODULE_PATH,
	BY_ADDRESS,
};

/* Empty if the routine has nothing of the kind. */
static char *qualify(const struct routine *routine, enum qualifier qualifier)
{
	switch (qualifier) {
	case BY_FILE_NAME:
		return text_copy(text_basename(routine->file));
	case BY_MODULE_NAME:
		return text_copy(text_basename(routine->module));
	case BY_LINE:
		return routine->line ? text_format("%s:%" PRIu64, text_basename(routine->file),
						   routine->line) :
				       text_copy("");
	case BY_FILE_PATH:
		return text_copy(routine->file);
	case BY_SIGNATURE:
		return demangle(routine->function->name, DEMANGLE_FULL);
	case BY_MODULE_PATH:
		return text_copy(routine->module);
	default:
		return text_format("%s+0x%" PRIx64, text_basename(routine->module),
				   routine->function->address);
	}
}

static bool tells_apart(const struct routine *group, size_t count, enum qualifier qualifier)
{
	char **texts = NEW_ARRAY(char *, count + 1);
	bool distinct = true;

	for (size_t i = 0; i < count; i++)
		texts[i] = qualify(&group[i], qualifier);
	qsort(texts, count, sizeof(*texts), compare_texts);
	for (size_t i = 1; i < count; i++)
		distinct &= strcmp(texts[i - 1], texts[i]) != 0;
	words_destroy(texts);
	return distinct;
}

/* Such as __libc_malloc or _IO_puts. Mangled names and those in Fortran's modules only look so. */
static bool is_reserved(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == '_' || isupper((unsigned char)symbol[1])) &&
	       symbol[1] != 'Z' && symbol[1] != 'R' && !strstr(symbol, "_MOD_");
}

/* A C library gives one function a family of names, some of which are reserved. */
static bool has_family(const struct trace_function *function)
{
	for (char **alias = function->aliases; *alias; alias++)
		if (is_reserved(*alias) && text_ends_with(*alias, function->name))
			return true;
	return is_reserved(function->name);
}

/* Clones, a template's instances and the variants of a constructor all have one stem. */
static void add_folded(struct routine *routine, const struct trace_function *function,
		       enum demangling style)
{
	CLEANUP(spellings_deinit) struct spellings own = { .symbol = function->name };

	if (!function->peers || has_family(function))
		return;
	for (size_t i = 0; i < function->peers && function->aliases[i]; i++) {
		CLEANUP(spellings_deinit)
		struct spellings other = { .symbol = function->aliases[i] };

		if (!is_reserved(other.symbol) &&
		    strcmp(spellings_stem(&other), spellings_stem(&own)) != 0)
			vector_push(&routine->folded, demangle(other.symbol, style));
	}
}

static void add_copy(struct routine *routine, const struct trace_function *function,
		     enum demangling style)
{
	if (function != routine->function)
		vector_push(&routine->aliases, function->name);
	for (char **alias = function->aliases; *alias; alias++)
		vector_push(&routine->aliases, *alias);
	add_folded(routine, function, style);
}

char *folded_text(const struct routine *routine)
{
	AUTO_FREE char *list =
		text_list(routine->folded.items, routine->folded.count, MOST_FOLDED_IN_LABEL);
	AUTO_FREE char *printable = text_printable(list);

	return text_format(FOLDED_WORD "%s", printable);
}

/* Frees the text, and returns it with " (QUALIFIER)" after it unless that is empty. */
static char *append_qualifier(char *text, const char *qualifier)
{
	AUTO_FREE char *printable = text_printable(qualifier), *before = text;

	return *qualifier ? text_format("%s (%s)", before, printable) : text_copy(before);
}

static void label_namesakes(struct routine *group, size_t count)
{
	enum qualifier qualifier = BY_FILE_NAME;

	while (count > 1 && qualifier < BY_ADDRESS && !tells_apart(group, count, qualifier))
		qualifier++;
	for (struct routine *routine = group; routine < group + count; routine++) {
		AUTO_FREE char *detail = count > 1 ? qualify(routine, qualifier) : text_copy("");
		/* A signature has the name in it. */
		bool is_signature = qualifier == BY_SIGNATURE;
		char *label = text_printable(is_signature ? detail : routine->name);
		size_t length = strlen(label);

		name_list_sort(&routine->folded);

		AUTO_FREE char *folded =
			routine->folded.count ? folded_text(routine) : text_copy("");

		routine->label = append_qualifier(
			append_qualifier(label, is_signature ? "" : detail), folded);
		routine->qualifiers = routine->label + length;
	}
}

static struct routine made_up_routine(const struct trace *trace, const char *name)
{
	return (struct routine){ .name = text_copy(name),
				 .function = trace->functions.items,
				 .qualifiers = "",
				 .module = "",
				 .file = "" };
}

static void list_functions(struct names *names, const struct trace *trace, enum demangling style)
{
	vector_push(&names->routines, made_up_routine(trace, ""));
	vector_each(function, &trace->functions) {
		struct routine routine = {
			.function = function,
			.module = trace->modules.items[function->module].path,
			.file = function->unit,
		};

		routine.name = display_name(&routine, style);
		vector_push(&names->routines, routine);
	}
	vector_each(location, &trace->locations) {
		struct routine *routine = &names->routines.items[1 + location->function];

		if (location->function && location->source) {
			routine->file = trace->sources.items[location->source].path;
			routine->line = location->line;
		}
	}
	for (size_t i = 1; i < trace->sites.count; i++) {
		const struct trace_site *site = &trace->sites.items[i];
		struct routine *routine = &names->routines.items[1 + site->function];

		routine->is_called = true;
		routine->is_open_ended |= site->flags & SITE_OPEN_ENDED;
		routine->has_hooks |= site->function && site->style != HOOK_LIBRARY;
	}
}

/* Whether a sampled function is the one that library calls know only by its name. */
static bool is_import_of(const struct routine *import, const struct routine *sampled)
{
	return import->is_called && !import->function->size && !sampled->is_called &&
	       !strcmp(import->name, sampled->name) && !strcmp(import->module, sampled->module);
}

/* Returns false if they are different functions. Otherwise the other one is used up. */
static bool merge_routines(struct routine *kept, struct routine *other)
{
	if (is_import_of(other, kept))
		kept->function = other->function;
	else if (compare_routines(kept, other) && !is_import_of(kept, other))
		return false;
	kept->is_called |= other->is_called;
	kept->is_open_ended |= other->is_open_ended;
	kept->has_hooks |= other->has_hooks;
	free(other->name);
	return true;
}

static void name_spots(struct names *names, const struct trace *trace, const uint32_t *by_function)
{
	names->by_spot = NEW_ARRAY(uint32_t, trace->spots.count);
	for (size_t i = 0; i < trace->spots.count; i++) {
		const struct trace_spot *spot = &trace->spots.items[i];

		if (spot->flags & SPOT_TRACER && !names->tracer) {
			names->tracer = (uint32_t)names->routines.count;
			vector_push(&names->routines, made_up_routine(trace, TRACER_NAME));
			vector_last(&names->routines).label = text_copy(TRACER_NAME);
		}
		names->by_spot[i] =
			spot->flags & SPOT_TRACER ? names->tracer : by_function[spot->function];
	}
}

void names_init(struct names *names, const struct trace *trace, enum demangling style)
{
	AUTO_FREE uint32_t *by_function = NEW_ARRAY(uint32_t, trace->functions.count);
	size_t kept = 1;

	*names = (struct names){ .by_site = NEW_ARRAY(uint32_t, trace->sites.count),
				 .style = style };
	list_functions(names, trace, style);

	struct routine *routines = names->routines.items;

	qsort(routines + 1, trace->functions.count, sizeof(*routines), by_routine_then_number);
	for (struct routine *routine = routines + 1; routine < routines + names->routines.count;
	     routine++) {
		size_t function = (size_t)(routine->function - trace->functions.items);

		if (kept == 1 || !merge_routines(&routines[kept - 1], routine))
			routines[kept++] = *routine;
		by_function[function] = (uint32_t)kept - 1;
		add_copy(&routines[kept - 1], &trace->functions.items[function], style);
	}
	names->routines.count = kept;
	for (size_t first = 0, end; first < kept; first = end) {
		for (end = first + 1;
		     end < kept && !strcmp(routines[first].name, routines[end].name);)
			end++;
		label_namesakes(routines + first, end - first);
	}
	for (size_t site = 1; site < trace->sites.count; site++)
		names->by_site[site] = by_function[trace->sites.items[site].function];
	name_spots(names, trace, by_function);
}

void names_deinit(struct names *names)
{
	vector_each(routine, &names->routines) {
		free(routine->name);
		free(routine->label);
		name_list_deinit(&routine->folded);
		vector_deinit(&routine->aliases);
	}
	vector_deinit(&names->routines);
	free(names->by_site);
	free(names->by_spot);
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

bool routine_is_called(const struct routine *routine, const char *text)
{
	vector_each(alias, &routine->aliases)
		if (symbol_is_called(*alias, text))
			return true;
	return !strcmp(routine->name, text) || !strcmp(routine->label, text) ||
	       symbol_is_called(routine->function->name, text);
}

bool routine_shows_parameters(const struct names *names, const struct routine *routine)
{
	const char *symbol = routine->function->name;

	return names->style == DEMANGLE_FULL && text_starts_with(symbol, "_Z") &&
	       strchr(routine->name, '(') && !is_rust_symbol(symbol);
}
