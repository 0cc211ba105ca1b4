/* A command's --help, with its options grouped by purpose. man/make-page.awk reads this layout. */
#pragma once

#include "options/options.h"

void print_command_help(const struct command *command, const known_options *known);
