/* Which of a file's functions call a hook. */
#pragma once

#include "symbols/symtab.h"

enum hook_kind {
	HOOKS_CYG = 1 << 0,
	HOOKS_MCOUNT = 1 << 1,
	HOOKS_FENTRY = 1 << 2,
};

#define HOOK_KINDS 3

/* The compiler flags that give the lowest of these kinds. */
const char *hook_flags(unsigned kinds);

struct covered_function {
	const struct symbol *symbol;
	unsigned hooks;
};

struct coverage {
	VECTOR(struct covered_function) functions; /* without what compilers and linkers add */
	size_t instrumented;
	unsigned hooks;
};

/*
 * Looks at every function, or at an even sample of about limit if that is not 0. The symbol table
 * must outlive the result.
 */
void coverage_init(struct coverage *coverage, struct binary *binary, const struct symtab *symtab,
		   size_t limit);
void coverage_deinit(struct coverage *coverage);
