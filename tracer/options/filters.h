/* The options that choose functions: filters, triggers, values and patches. */
#pragma once

#include "analysis/read/selection.h"
#include "options/options.h"
#include "patch/choice.h"

struct argument {
	const struct option_spec *spec;
	const char *text;
};

/* Patterns wait here until all options are known, as --match may follow. All zero is none. */
struct chosen {
	VECTOR(struct argument) arguments;
	enum pattern_syntax syntax;
};

/* Each fills a struct chosen. */
extern const struct option_spec filter_specs[], value_specs[], weight_specs[], patch_specs[],
	match_specs[];

/* These exit with STATUS_USAGE at a mistake. The first returns its options, for words_destroy. */
char **make_rules(struct rules *rules, const struct chosen *chosen, bool recording);
void make_patch_choice(struct patch_choice *choice, const struct chosen *chosen);

/* For --allocations: patches the allocators in every file, and captures their sizes. */
void choose_allocations(struct rules *rules, struct patch_choice *choice);

void chosen_deinit(struct chosen *chosen);

option_setter set_time_range; /* struct time_range */
