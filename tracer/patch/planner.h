/* Makes one file's plan from what the user has chosen. */
#pragma once

#include <ftr/plan.h>

#include "patch/choice.h"
#include "patch/safety.h"

struct skipped_function {
	char *name; /* its symbol, or its name by address */
	uint64_t address;
	uint32_t size;
	enum skip_reason reason;
};

/* What became of the functions that the rules chose. All zero is empty. */
struct patch_outcome {
	size_t matched; /* functions without hooks that -P matched */
	size_t patched;
	VECTOR(struct skipped_function) skipped;
	size_t unhooked; /* by -U */
	size_t still_hooked; /* functions that keep their hooks although -U matched them */
	size_t late_untraced; /* functions with a late hook, and no patch in its place */
	bool keeps_own_hooks; /* the file defines __cyg hooks that could not be patched */
	bool stripped;
};

void patch_outcome_deinit(struct patch_outcome *outcome);

struct import;

/* All zero means to record the call and no more. */
struct planned_action {
	uint32_t flags; /* enum ftr_action_flag */
	bool needs_scope;
	const struct ftr_capture *captures[2]; /* at the entry and at the exit */
	size_t counts[2];
};

struct planned_file {
	struct binary *binary;
	const char *path;
	bool is_executable;
	/*
	 * Symbols are slow to read, and most files need none. They must outlive the call of
	 * plan_file.
	 */
	const struct symtab *(*read_symbols)(void *context);
	/*
	 * This is asked of each function that may be traced, and then of each import. It may be
	 * NULL.
	 */
	struct planned_action (*plan_action)(void *context, const struct symbol *function,
					     const struct import *import);
	void *context;
	/*
	 * Told of each function or import that is traced, with the address that ftr_step_key goes
	 * by. It may be NULL, and needs plan_action.
	 */
	void (*note_hook)(void *context, const char *name, bool is_import, uint64_t address);
	bool uses_cache;
};

/* The caller frees the plan. Marks the rules that match. */
struct ftr_plan *plan_file(const struct planned_file *file, struct patch_choice *choice,
			   struct patch_outcome *outcome);

/* Whether the file has __cyg hooks of its own, which an executable's plan patches. */
bool defines_hooks(const struct binary *binary);

/* Whether libraries need plans applied, and not just the executable. */
bool choice_concerns_libraries(const struct patch_choice *choice);
