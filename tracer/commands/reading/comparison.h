/* What `diff` and `compare` share: their options, and showing how two series differ. */
#pragma once

#include "commands/commands.h"
#include "view/comparing/diff.h"

/* Something grew by more than --fail-above allows. */
#define STATUS_OVER_LIMIT 3
/* The noise is too great to tell. */
#define STATUS_INCONCLUSIVE 4

struct diff_options {
	struct diff_request request;
	struct diff_style style;
	int format; /* the style's, or a flame graph; -1 to go by the output's name */
	const char *output; /* or NULL */
	bool by_path, all;
};

#define DIFF_DEFAULTS                                                                          \
	((struct diff_options){ .request = { .least_change = -1, .limits.least_share = 0.01 }, \
				.style = { .fields = (1U << MEASURES) - 1, .key = -1 },        \
				.format = -1 })

extern const struct option_spec diff_specs[];

/* Sets the sort key from a value of --sort. */
bool parse_diff_key(const char *text, struct diff_options *options);

/* After parsing. Exits with STATUS_USAGE at a mistake. */
void complete_diff_options(struct diff_options *options);

/* Returns the exit status. */
int show_diff(struct series *old, struct series *new, const struct diff_options *options,
	      const struct common_options *common);
