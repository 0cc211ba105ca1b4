/*
 * Finds the source lines of functions, calls and sampled addresses, and writes them to the trace.
 * A search reads much of a file's debug information, so it takes many addresses at once. While the
 * program runs that is done by another thread, which leaves little for the end.
 */
#pragma once

#include "record/symbolize/symbolizer.h"

enum located {
	LOCATED_FUNCTION,
	LOCATED_SITE,
	LOCATED_ADDRESS,
};

/* Asks for the line of the record with this number. */
void locator_add(struct object_file *module, uint64_t address, enum located kind, uint32_t number);

/* Writes what a search has found, if it is over. With begins, it then begins another. */
void locator_poll(struct symbolizer *symbolizer, bool begins);

/* Writes the lines of all that has been asked for so far. */
void locator_catch_up(struct symbolizer *symbolizer);

/* Waits for any search, and drops its answers. */
void locator_stop(struct symbolizer *symbolizer);

/* Writes the record if it is new. */
uint32_t locator_source_number(struct symbolizer *symbolizer, const char *path);
