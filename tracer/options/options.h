/* The tables in which a command describes itself and its options, and the common setters. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

#define STATUS_USAGE 2

struct command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	const char *summary;
	const char *examples; /* whole lines */
	int (*run)(int argc, char **argv); /* argv[0] is not an option; returns the exit status */
	unsigned needs; /* the capabilities that its trace must have */
	const char *common; /* the names of the options that its help begins with; or NULL */
};

struct choice {
	const char *name; /* NULL ends a list */
	int value;
};

typedef VECTOR(const char *) choice_names;

struct option_spec;

/* Stores the text's value in the field, or fails. The text stays valid until the process ends. */
typedef bool option_setter(void *field, const char *text, const struct option_spec *spec);

/* The members are in the order in which the tables give them, whatever padding that takes. */
struct option_spec { /* NOLINT(clang-analyzer-optin.performance.Padding) */
	const char *name; /* NULL ends a table */
	char letter; /* or 0 */
	const char *argument; /* its name in the help; NULL for a flag */
	const char *help;
	option_setter *set;
	size_t offset; /* of the field */
	const struct choice *choices;
	const char *implied; /* the argument, if it may be left out and is */
	void (*list_choices)(choice_names *names); /* for completion, where they are in no table */
	const char *excludes; /* the names of options that it cannot go with, with blanks between */
	unsigned needs; /* the capabilities that the trace must have if the option is given */
};

/* Of two options with one name, the earlier group's counts. */
struct option_group {
	const struct option_spec *specs; /* NULL ends a list */
	void *values;
};

option_setter set_flag; /* bool */
option_setter set_text; /* const char * */
option_setter set_count; /* uint64_t, from 1 */
option_setter set_choice; /* int, or an enum */
option_setter set_fields; /* uint32_t, as parse_fields gives it */

enum operands {
	OPERANDS_NONE,
	OPERANDS_OPTIONAL, /* at most one, anywhere among the options */
	OPERANDS_ONE,
	OPERANDS_PAIR, /* at most two, likewise */
	OPERANDS_ANY, /* any number, likewise */
	OPERANDS_PROGRAM, /* at least one; options end at the first */
	OPERANDS_PROGRAM_OR_NONE,
};

size_t max_operands(enum operands operands);

/* The options of one command, gathered from its groups. Parsing, help and completion share them. */
struct known_option {
	const struct option_spec *spec;
	void *field;
};

typedef VECTOR(struct known_option) known_options;

/* An abbreviation is not found: it would stop working as soon as a new option shared it. */
const struct known_option *find_long_option(const known_options *known, const char *name,
					    size_t length);
const struct known_option *find_short_option(const known_options *known, char letter);

/* Whether the word after the option is its value. The word may be NULL. */
bool option_takes_next(const struct option_spec *spec, const char *next);

/* Whether the name is among the names, which have blanks between them and may be NULL. */
bool is_listed(const char *name, const char *names);

/* Adds the names. A choice with the value of the one before is another spelling, and left out. */
void list_choice_names(const struct choice *choices, choice_names *names);

/* The choice that the first length characters of text name, or NULL. */
const struct choice *find_choice(const struct choice *choices, const char *text, size_t length);

/* Sets the value to that of such a choice, or fails and lists the option's choices. */
bool choose(const char *option, const struct choice *choices, const char *text, size_t length,
	    int *value);

/* Parses a list of fields into a bit for each: "a,b", "+a" to add to *fields, "all" or "none". */
bool parse_fields(const struct choice *choices, const char *text, uint64_t *fields);

/* A decimal number from 1 to limit, and nothing else. */
bool parse_positive(const char *option, const char *text, size_t length, uint64_t limit,
		    uint64_t *value);
