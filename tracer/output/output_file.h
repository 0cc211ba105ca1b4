/*
 * Sends the output to a file, in place of output_open. The file appears whole at output_close, or
 * not at all: a failure or a signal leaves what was there before. A trace is never replaced.
 */
#pragma once

#include <stdbool.h>

enum output_trait {
	OUTPUT_BINARY = 1 << 0, /* refused on a terminal */
	OUTPUT_GZIP = 1 << 1, /* binary too; implied by a path that ends in .gz */
};

/* NULL and "-" are standard output, unpaged. Devices and pipes are written in place. */
bool output_open_file(const char *path, unsigned traits);

/* Call this before long work. It fails where output_open_file plainly would, and opens nothing. */
bool output_check_file(const char *path);

/* In place of output_close, after a failure. */
void output_abandon(void);
