/* What to tell a user whose program shows less than it could. The caller frees each char *. */
#pragma once

#include "patch/choice.h"

/* The languages whose compilers have no -finstrument-functions, and all the rest. */
enum language {
	LANGUAGE_C_FAMILY,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_OCAML,
};

/* The language of the program's main function. */
enum language language_of(const struct binary *binary, const struct symtab *symtab);

/* How to get calls out of a program without hooks, as a constant phrase that begins with a verb. */
const char *advise_on_hooks(enum language language);

/* Like advise_on_hooks, for a program that has to be opened first. */
const char *advise_on_hooks_at(const char *path);

/*
 * If most of the program's code is in libraries of its own that have no hooks and that no rule
 * covers, a sentence with the -P to add; else NULL. The list of paths ends with NULL.
 */
char *advise_on_libraries(const char *program, char *const *libraries,
			  const struct patch_choice *choice);

/*
 * If a -P that matched nothing would match in one of the libraries, a phrase with the remedy; else
 * NULL.
 */
char *advise_on_module(const struct patch_rule *rule, char *const *libraries);
