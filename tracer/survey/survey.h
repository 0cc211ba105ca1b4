/* How much of a program, and of each library that it starts with, is instrumented. */
#pragma once

#include "patch/planner.h"
#include "survey/advice.h"
#include "symbols/coverage.h"
#include "symbols/program/program.h"

struct source_survey {
	char *path; /* empty for the functions whose source is not known */
	size_t functions, instrumented;
	/* Known from debug information; a symbol table places only static functions. */
	bool is_whole;
};

typedef VECTOR(struct source_survey) source_list;

/* Groups the functions by source file, in the order of the paths. */
void sources_init(source_list *sources, struct binary *binary, const struct symtab *symtab,
		  const struct coverage *coverage);
void sources_deinit(source_list *sources);

struct module_survey {
	char *path;
	enum language language;
	unsigned hooks; /* enum hook_kind */
	bool uses_api; /* it uses <ftr.h>; not known for a static program */
	size_t functions, instrumented;
	source_list sources; /* empty for a library without hooks */
	struct patch_outcome patching;
};

struct survey {
	enum program_kind kind;
	VECTOR(struct module_survey) modules; /* the program first */
	char *library_advice; /* if most of the code is in libraries; or NULL */
};

/* Marks the rules that match. The survey needs survey_deinit even if this fails. */
bool survey_init(struct survey *survey, const char *path, struct patch_choice *choice);
void survey_deinit(struct survey *survey);

/* Like advise_on_module, with the libraries that were surveyed. */
char *survey_advise_on_module(const struct survey *survey, const struct patch_rule *rule);

/*
 * The compiler flags that the module's other files have, or else the ones to choose; empty if there
 * are none.
 */
const char *survey_flags(const struct module_survey *module);
