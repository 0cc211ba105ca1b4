/*
 * Answers the scripts in completion/, from the tables that parsing uses. They run
 * `ftr --complete WORD...` with the words up to the cursor, and get these lines:
 *
 *  1. what belongs there: words, files, pids, programs, or "arguments N" if the last N words are
 *     another program's command line;
 *  2. the start of the last word that is to stay, such as --data= or total,;
 *  3. for "words", each that could follow that start, and perhaps a tab and its description.
 */
#pragma once

#include "options/options.h"

#define COMPLETE_OPTION "--complete"

/* The words follow "ftr". Says nothing, and returns false, unless the last could name a command. */
bool complete_command_name(const struct command *const *commands, char **words);

/* The words follow the command's name. */
void complete_arguments(const struct command *command, const known_options *known,
			enum operands operands, char **words);
