/*
 * The lines on which functions are defined. A line table has only the line of the opening brace, so
 * these come from the functions' DWARF entries, of which as few as possible are read.
 */
#pragma once

#include "symbols/lines.h"

typedef void definition_found(void *context, struct line_query *query, const char *path,
			      uint32_t line);

/*
 * Answers those of the sorted queries that are for functions, where DWARF describes them. The
 * callback must set each query's line.
 */
void definitions_find(Dwarf *dwarf, struct line_query *queries, struct line_query *end,
		      definition_found *found, void *context);
