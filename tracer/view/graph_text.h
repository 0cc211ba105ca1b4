/* A call tree as text: pruned to a screenful or two, or whole in uftrace's layout. */
#pragma once

#include "view/graph_nodes.h"

void print_graph_text(const struct graph *graph);
