/* The call tree as text. */
#pragma once

#include "view/graph.h"

void print_graph_text(const struct graph *graph, struct outline *outline);

struct node_marks {
	char text[64];
};

/* What follows a node's name, such as " [partly inlined]"; most have nothing. */
struct node_marks node_marks_of(const struct node *node, const struct logical_function *function);
