/* The columns to the left of a call tree in text. */
#pragma once

#include "view/graph_nodes.h"

void print_graph_titles(const struct graph *graph);

/* With no line, it leaves the columns blank. */
void print_graph_margin(const struct graph *graph, const struct outline_line *line);

/* Whether any node of at least that time is shown with WITHIN_ERROR_MARK. */
bool graph_has_doubts(const struct graph *graph, uint64_t cut);
