/* Finds which of a file's functions call a hook. */
#pragma once

#include "symbols/decoder.h"
#include "symbols/symtab.h"

enum hook_kind {
	HOOKS_CYG = 1 << 0,
	HOOKS_MCOUNT = 1 << 1,
	HOOKS_FENTRY = 1 << 2,
};

#define HOOK_KINDS 3

/* The compiler flags that give the lowest of these kinds. */
const char *hook_flags(unsigned kinds);

/* The kind of the hook with this name, or 0. */
unsigned hook_named(const char *name);

bool binary_imports_hooks(const struct binary *binary);

struct hook_finder {
	const struct binary *binary;
	/* These map the addresses of GOT slots, and of code, to hook kinds. */
	struct map slots, targets;
	unsigned kinds; /* all the kinds in those two maps */
	uint64_t got;
	struct decoder decoder;
};

struct hook_use {
	unsigned kinds;
	/* The call of mcount or __fentry__. Its size is 0 if there is no direct call. */
	struct instruction call;
};

void hook_finder_init(struct hook_finder *finder, const struct binary *binary,
		      const struct symtab *symtab);
void hook_finder_deinit(struct hook_finder *finder);
struct hook_use hook_finder_look(struct hook_finder *finder, const struct symbol *symbol);

/* The hook that the instruction calls, or loads for a call through a register; or 0. */
unsigned hook_finder_called(struct hook_finder *finder, const struct instruction *instruction);

/* Whether that hook is __cyg_profile_func_exit. */
bool hook_finder_calls_exit(struct hook_finder *finder, const struct instruction *instruction);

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
 * Looks at every function, or at an even sample of about limit functions if that is not 0. The
 * symbol table must outlive the result.
 */
void coverage_init(struct coverage *coverage, struct binary *binary, const struct symtab *symtab,
		   size_t limit);
void coverage_deinit(struct coverage *coverage);
