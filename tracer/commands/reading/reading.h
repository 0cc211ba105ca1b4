/* The steps that every command takes that reads one trace. */
#pragma once

#include "commands/commands.h"

/* All zero to begin with. */
struct reading {
	struct common_options common;
	struct selection_options wanted;
	struct selection selection;
};

void reading_deinit(struct reading *reading);

#define AUTO_READING CLEANUP(reading_deinit) struct reading

/*
 * As options_parse, with -d, the filters and the options for output around the command's own
 * groups. Returns the first operand, or NULL.
 */
const char *reading_parse(struct reading *reading, const struct command *command,
			  const struct option_group *own, enum operands operands, int argc,
			  char **argv);

/* Opens the trace and fills the selection, or refuses, as open_selection does. */
bool reading_open(struct reading *reading);

/* Opens the output. finish_output ends it. */
void reading_begin_output(const struct reading *reading);

extern const struct option_spec source_map_specs[]; /* source_map */
