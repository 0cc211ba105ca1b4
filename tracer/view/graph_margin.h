/* The columns to the left of the call tree. */
#pragma once

#include "view/graph.h"

/* The tracer's error may be all of a time that has this after it. */
#define WITHIN_ERROR_MARK "?"

void print_graph_titles(const struct graph *graph);

/* With no line, leaves the columns blank. */
void print_graph_margin(const struct graph *graph, const struct outline_line *line);
