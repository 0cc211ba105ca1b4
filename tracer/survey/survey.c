#include "survey/survey.h"

#include <fcntl.h>

#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/imports.h"
#include "symbols/lines.h"
#include "symbols/program/libraries.h"

struct placed_function {
	const char *source;
	bool instrumented, by_unit;
};

struct placing {
	struct placed_function *functions;
	VECTOR(char *) paths;
};

/* Every unit that uses an inline function may claim it. The linker kept the first one's copy. */
static void place_function(void *argument, const struct line_query *query, const char *path)
{
	struct placing *placing = argument;
	struct placed_function *function = &placing->functions[query->tag];

	if (function->by_unit)
		return;
	if (!placing->paths.count || strcmp(vector_last(&placing->paths), path) != 0)
		vector_push(&placing->paths, text_copy(path));
	function->source = vector_last(&placing->paths);
	function->by_unit = true;
}

static int by_source(const void *a, const void *b)
{
	return strcmp(((const struct placed_function *)a)->source,
		      ((const struct placed_function *)b)->source);
}

void sources_init(source_list *sources, struct binary *binary, const struct symtab *symtab,
		  const struct coverage *coverage)
{
	size_t count = coverage->functions.count;
	AUTO_FREE struct placed_function *functions = NEW_ARRAY(struct placed_function, count);
	AUTO_FREE struct line_query *queries = NEW_ARRAY(struct line_query, count);

	for (uint32_t i = 0; i < count; i++) {
		const struct covered_function *function = &coverage->functions.items[i];

		functions[i] = (struct placed_function){ symbol_unit(symtab, function->symbol),
							 function->hooks, false };
		queries[i] = (struct line_query){ .address = function->symbol->address, .tag = i };
	}

	struct placing placing = { .functions = functions };

	units_find(binary, queries, count, place_function, &placing);
	qsort(functions, count, sizeof(*functions), by_source);
	*sources = (source_list){ 0 };
	for (size_t i = 0; i < count; i++) {
		if (!i || by_source(&functions[i - 1], &functions[i]))
			vector_push(sources,
				    (struct source_survey){ .path = text_copy(functions[i].source),
							    .is_whole = functions[i].by_unit });
		vector_last(sources).functions++;
		vector_last(sources).instrumented += functions[i].instrumented;
	}
	vector_each(path, &placing.paths)
		free(*path);
	vector_deinit(&placing.paths);
}

void sources_deinit(source_list *sources)
{
	vector_each(source, sources)
		free(source->path);
	vector_deinit(sources);
}

static const struct symtab *given_symbols(void *symtab)
{
	return symtab;
}

static bool survey_module(struct survey *survey, const char *path, struct patch_choice *choice)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return fail("cannot read %s: %m", path);

	struct binary *binary = binary_create(fd, path);

	if (!binary)
		return fail("%s is not an ELF program or library%s", path,
			    survey->kind == PROGRAM_SCRIPT ?
				    ": it is a script, so check the program that it runs" :
				    "");

	AUTO_FREE import_list imports = imports_of(binary);
	struct symtab symtab;
	struct coverage coverage;

	symtab_init(&symtab, binary);
	coverage_init(&coverage, binary, &symtab, 0);

	struct module_survey module = {
		.path = text_copy(path),
		.language = language_of(binary, &symtab),
		.hooks = coverage.hooks,
		.uses_api = imports_name(&imports, API_IMPORT),
		.functions = coverage.functions.count,
		.instrumented = coverage.instrumented,
	};

	if (!survey->modules.count && survey->kind == PROGRAM_STATIC &&
	    symtab_lookup(&symtab, "return_stubs"))
		survey->kind = PROGRAM_WITH_RUNTIME;
	if (!survey->modules.count || module.hooks) {
		sources_init(&module.sources, binary, &symtab, &coverage);
		if (debug_info_obstacle(binary))
			warning("%s", debug_info_obstacle(binary));
	}
	if (choice->rules.count)
		free(plan_file(&(struct planned_file){ binary, path, !survey->modules.count,
						       given_symbols, .context = &symtab },
			       choice, &module.patching));
	vector_push(&survey->modules, module);
	coverage_deinit(&coverage);
	symtab_deinit(&symtab);
	binary_destroy(binary);
	return true;
}

bool survey_init(struct survey *survey, const char *path, struct patch_choice *choice)
{
	*survey = (struct survey){ .kind = program_inspect(path).kind };
	if (!survey_module(survey, path, choice))
		return false;
	if (survey->kind != PROGRAM_DYNAMIC && survey->kind != PROGRAM_PRIVILEGED)
		return true;

	char **libraries = libraries_of(path);
	bool complete = true;

	for (char **library = libraries; *library; library++)
		patch_choice_meet_module(choice, *library);
	for (char **library = libraries; complete && *library; library++)
		complete = survey_module(survey, *library, choice);
	if (complete && (choice->rules.count || !survey->modules.items->hooks))
		survey->library_advice = advise_on_libraries(path, libraries, choice);
	words_destroy(libraries);
	return complete;
}

void survey_deinit(struct survey *survey)
{
	vector_each(module, &survey->modules) {
		sources_deinit(&module->sources);
		patch_outcome_deinit(&module->patching);
		free(module->path);
	}
	vector_deinit(&survey->modules);
	free(survey->library_advice);
}

char *survey_advise_on_module(const struct survey *survey, const struct patch_rule *rule)
{
	AUTO_FREE char **libraries = NEW_ARRAY(char *, survey->modules.count);

	for (size_t i = 1; i < survey->modules.count; i++)
		libraries[i - 1] = survey->modules.items[i].path;
	return advise_on_module(rule, libraries);
}

const char *survey_flags(const struct module_survey *module)
{
	if (module->language != LANGUAGE_C_FAMILY)
		return module->language == LANGUAGE_RUST ? "-Zinstrument-mcount" : "";
	return hook_flags(module->hooks ?: HOOKS_CYG);
}
