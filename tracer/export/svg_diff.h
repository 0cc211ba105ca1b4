/* A comparison of call paths as a flame graph: as wide as the new times, coloured by change. */
#pragma once

#include "analysis/diff/diff.h"

/* With all, no path is too small to be in the file. */
void write_diff_svg(const struct diff *diff, bool is_of_commands, bool all);
