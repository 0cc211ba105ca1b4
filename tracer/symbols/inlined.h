/* Finds where the compiler has inlined a function, by one pass over the file's DWARF. */
#pragma once

#include "symbols/binary.h"
#include "symbols/pattern.h"

/*
 * Both names are symbols, valid as long as the binary. The host is the outermost function around
 * the copy.
 */
typedef void inlined_found(void *context, const char *function, const char *host);

/* Calls found for each inlined copy of a function that matches. The pattern's module is ignored. */
void inlined_find(struct binary *binary, const struct pattern *pattern, inlined_found *found,
		  void *context);
