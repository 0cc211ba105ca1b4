/* Strict parsing of a command line, and --help, both from the command's own tables. */
#pragma once

#include "options/options.h"

/*
 * Returns the operands, within argv. Exits after --help or a completion, and with STATUS_USAGE
 * after any mistake, such as options that exclude each other. Every command gets --help and
 * --opt-file.
 */
char **options_parse(const struct command *command, const struct option_group *groups,
		     enum operands operands, int argc, char **argv);

typedef VECTOR(const struct option_spec *) option_list;

/* What the last options_parse was called for, and the options that it met, each once, in order. */
const struct command *running_command(void);
const option_list *given_options(void);

/*
 * Fails if an option with one of the names was given: "--top cannot go with OTHER". This is for
 * what a table's `excludes` cannot name, such as one value of an option, or an operand.
 */
bool options_exclude(const char *other, const char *names);
