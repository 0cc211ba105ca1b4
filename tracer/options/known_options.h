/* The options of one command, gathered from its groups. Parsing, help and completion share them. */
#pragma once

#include "options/options.h"

struct known_option {
	const struct option_spec *spec;
	void *field;
};

typedef VECTOR(struct known_option) known_options;

/* Does nothing if the name is known already. */
void known_options_add(known_options *known, const struct option_spec *spec, void *field);

/* An abbreviation is not found: it would stop working as soon as a new option shared it. */
const struct known_option *find_long_option(const known_options *known, const char *name,
					    size_t length);
const struct known_option *find_short_option(const known_options *known, char letter);

/* Whether the word after the option is its value. The word may be NULL. */
bool option_takes_next(const struct option_spec *spec, const char *next);

/* man/make-page reads this layout. */
void print_command_help(const struct command *command, const known_options *known);
