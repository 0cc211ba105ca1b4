/* `ftr graph`: the call tree as text or JSON. */
#pragma once

#include "view/graph_nodes.h"

void print_graph(const struct graph *graph);

struct node_marks {
	char text[96];
};

/* What follows a node's name, such as " [partly inlined]"; most have nothing. */
struct node_marks node_marks_of(const struct selection *selection, const struct node *node,
				const struct logical_function *function);
