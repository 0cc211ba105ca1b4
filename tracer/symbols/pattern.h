/*
 * Patterns that choose functions. A plain name matches exactly, and anything else is an extended
 * regular expression that may match any part, or a glob. C++ and Rust names match demangled, and a
 * function's clones match as the function does. Whatever ftr prints for a function matches it.
 */
#pragma once

#include <regex.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "symbols/symtab.h"
#include "symbols/demangle/trait_methods.h"

/* Begins the qualifier that lists the other functions of a folded one: "f (or g, h)". */
#define FOLDED_WORD "or "

enum pattern_syntax {
	SYNTAX_REGEX,
	SYNTAX_GLOB,
};

struct pattern {
	char *text; /* of a label, only the name */
	char *qualifier; /* the "a.c" of "helper (a.c)", which tells namesakes apart; or NULL */
	char *module; /* or NULL */
	enum {
		PATTERN_PLAIN,
		PATTERN_REGEX,
		PATTERN_GLOB,
		PATTERN_ANY
	} kind;
	regex_t regex;
	bool may_be_signature, may_be_address;
	uint32_t hash; /* a budget makes thousands of plain patterns, and each meets every symbol */
};

/* Cuts "NAME@REST" at the end of the name, which may be "memcpy@plt". Returns the rest, or NULL. */
char *pattern_split(char *text);

/* The module may be NULL. Fails, naming the option, with nothing to deinit. */
bool pattern_init(struct pattern *pattern, const char *option, const char *text, const char *module,
		  enum pattern_syntax syntax);
/* Matches this name alone, whatever characters it has. Needs deinit. */
struct pattern pattern_exact(const char *name);
/* For source files: a plain one is a run of whole components, and may have dots. */
bool pattern_init_path(struct pattern *pattern, const char *option, const char *text,
		       enum pattern_syntax syntax);
bool pattern_matches_path(const struct pattern *pattern, const char *path);

void pattern_deinit(struct pattern *pattern);

/* "NAME" or "NAME@MODULE", which the caller frees. */
char *pattern_text(const struct pattern *pattern);

/* What is known of where a function is. Any of it may be missing. */
struct whereabouts {
	const char *module; /* a path; if it is NULL, any qualifier matches */
	uint64_t address;
	const char *file;
	uint64_t line;
	struct binary *binary; /* in which to look the line up, if a qualifier needs it */
};

/* The names that one function goes by. Set the first part; the rest is found when it is needed. */
struct spellings {
	const char *symbol; /* empty if it goes by its address */
	char *const *aliases; /* ended by NULL; or NULL */
	struct whereabouts where;
	bool has_no_clones; /* so a dot is part of the name, as in Python */

	char *simple, *whole; /* demangled: with, and without, a clone's suffix */
	struct method_paths method; /* of Rust's <Type as Trait>::f */
	char *full;
	uint32_t hashes[6]; /* of the symbol and the five after it */
	VECTOR(struct spellings) others; /* of the aliases */
};

/* For a function of a file. The path and the binary may be NULL. */
struct spellings spellings_of(const struct symtab *symtab, const struct symbol *symbol,
			      const char *path, struct binary *binary);
void spellings_deinit(struct spellings *spellings);

/* The plain pattern that matches the function and all its clones. Valid until deinit. */
const char *spellings_stem(struct spellings *spellings);

bool pattern_matches(const struct pattern *pattern, struct spellings *spellings);

/*
 * True if it names no module. libfoo stands for libfoo.so.1 and libfoo-2.so, and a glob works. A
 * symbolic link also answers to the name of its target.
 */
bool pattern_covers_module(const struct pattern *pattern, const char *path);

/* Whether the name itself says that it is in this module, as libfoo.so+0x3f0 does. */
bool pattern_implies_module(const struct pattern *pattern, const char *path);
