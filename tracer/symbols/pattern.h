/*
 * Patterns that choose functions. A plain name matches exactly, and anything else is an extended
 * regular expression that may match any part, or a glob. C++ and Rust names match demangled, and a
 * function's clones match as the function does. Whatever ftr prints for a function matches it.
 */
#pragma once

#include <inttypes.h>
#include <regex.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "symbols/demangle/trait_methods.h"
#include "symbols/symtab.h"

/*
 * This word begins the qualifier that lists the functions which a linker has folded into one: "f
 * (or g, h)".
 */
#define FOLDED_WORD "or "

/* This ends the qualifier of Python functions that share a line: "<lambda> (app.py:3 #2)". */
#define ORDINAL_FORMAT " #%" PRIu64

enum pattern_syntax {
	SYNTAX_REGEX,
	SYNTAX_GLOB,
};

struct pattern {
	char *text; /* without any qualifier */
	/* The "a.c" of "helper (a.c)", which tells functions of one name apart; or NULL. */
	char *qualifier;
	char *instance; /* of a label too, as in "with int"; or NULL */
	char *module; /* or NULL */
	enum {
		PATTERN_PLAIN,
		PATTERN_REGEX,
		PATTERN_GLOB,
		PATTERN_ANY
	} kind;
	regex_t regex;
	bool has_met_module; /* until then, any module whose name begins so will do */
	bool may_be_signature, may_be_address;
	bool is_dotted; /* an expression such as json.load, which for Python is a plain name */
};

/* As a module, this means any library call. */
#define PLT_MODULE "plt"

/* Cuts "NAME@REST", or "NAME@plt@REST", before the rest. Returns that, or NULL. */
char *pattern_split(char *text);

/*
 * The module may be NULL. On failure this prints a message that names the option, and leaves
 * nothing to deinit.
 */
bool pattern_init(struct pattern *pattern, const char *option, const char *text, const char *module,
		  enum pattern_syntax syntax);
/* A pattern that matches only this name, whatever characters it has. It needs pattern_deinit. */
struct pattern pattern_exact(const char *name);
/* A pattern for source files. A plain one matches a run of whole components, and may have dots. */
bool pattern_init_path(struct pattern *pattern, const char *option, const char *text,
		       enum pattern_syntax syntax);
bool pattern_matches_path(const struct pattern *pattern, const char *path);

void pattern_deinit(struct pattern *pattern);

/* "NAME" or "NAME@MODULE", which the caller frees. */
char *pattern_text(const struct pattern *pattern);

/* Whether it is a regular expression like ^name$, which matches just what is between its ends. */
bool pattern_is_anchored_name(const struct pattern *pattern);

/* The 0x3f0 of libz.so.1+0x3f0. The pattern must be one that may be an address. */
uint64_t pattern_address(const struct pattern *pattern);

/* What is known of where a function is. Any of it may be missing. */
struct function_origin {
	const char *module; /* a path; if it is NULL, any qualifier matches */
	uint64_t address;
	const char *file;
	uint64_t line;
	struct binary *binary; /* where to look the line up, if a qualifier needs it */
};

/*
 * The names that one function goes by. The caller sets the first four members, and the rest are
 * filled in when they are needed.
 */
struct spellings {
	const char *symbol; /* empty if the function goes by its address */
	char *const *aliases; /* ended by NULL; or NULL */
	struct function_origin where;
	const char *python_module; /* NULL unless it is a Python function; may be empty */

	/* Demangled: with, and without, a clone's suffix. In Python, the label and the full name.
	 */
	char *simple, *whole;
	struct method_paths method; /* of Rust's <Type as Trait>::f */
	char *full;
	VECTOR(struct spellings) others; /* of the aliases */
};

/* The spellings of a file's function. The path and the binary may be NULL. */
struct spellings spellings_of(const struct symtab *symtab, const struct symbol *symbol,
			      const char *path, struct binary *binary);
void spellings_deinit(struct spellings *spellings);

/*
 * The plain pattern that matches the function and all its clones. It is valid until
 * spellings_deinit.
 */
const char *spellings_stem(struct spellings *spellings);

/* Gives every name that a plain pattern may be equal to. Signatures are slow to make. */
void spellings_each(struct spellings *spellings, bool with_signatures,
		    void (*take)(void *context, const char *name), void *context);

bool pattern_matches(const struct pattern *pattern, struct spellings *spellings);

/*
 * This is true if the pattern names no module. libfoo stands for libfoo.so.1 and libfoo-2.so, and a
 * glob works. A symbolic link also answers to the name of its target, and Python's extension
 * modules to those of their packages.
 */
bool pattern_covers_module(const struct pattern *pattern, const char *path);

/* Whether the pattern's name itself says that it is in this module, as libfoo.so+0x3f0 does. */
bool pattern_implies_module(const struct pattern *pattern, const char *path);

/* Once a file is the module that the pattern names, a mere beginning of a name is not. */
void pattern_meet_module(struct pattern *pattern, const char *path);
