/* What the user wants traced, beyond the hooks that were compiled in. */
#pragma once

#include "symbols/pattern.h"

struct patch_rule {
	struct pattern pattern;
	bool patches; /* false for -U */
	bool is_implied; /* by --allocations */
	bool matched; /* it has matched some function so far */
};

/* All zero is the default. */
struct patch_choice {
	VECTOR(struct patch_rule) rules; /* the last that matches decides */
	bool no_libcall, nest_libcall, force;
	bool keeps_returns; /* no return address is changed */
	bool counts; /* there is a budget, so functions may come to be counted */
	bool expects_late_hooks; /* functions that no rule names may be patched */
};

void patch_choice_deinit(struct patch_choice *choice);

/* Whether there is any -P. */
bool patch_choice_patches(const struct patch_choice *choice);

/* Puts -P . before any -U, if there is no -P and the program at the path has no hooks. */
void patch_choice_cover_bare(struct patch_choice *choice, const char *path);

void patch_choice_meet_module(struct patch_choice *choice, const char *path);

static inline bool choice_may_patch(const struct patch_choice *choice)
{
	return choice->rules.count || choice->expects_late_hooks;
}

/*
 * Without a module, -P covers the executable or a file that its name implies, and -U covers any
 * file.
 */
bool patch_rule_covers(const struct patch_rule *rule, const char *path, bool is_executable);

/* "-P foo@libbar", which the caller frees. */
char *patch_rule_text(const struct patch_rule *rule);
