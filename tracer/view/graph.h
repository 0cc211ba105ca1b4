/* The call tree, whole or under one function. */
#pragma once

#include "analysis/outline.h"
#include "view/output.h"

/* In the order of their columns. */
enum graph_field {
	GRAPH_TOTAL,
	GRAPH_TOTAL_PERCENT,
	GRAPH_SELF,
	GRAPH_SELF_PERCENT,
	GRAPH_ADDR,
	GRAPH_FIELDS
};

struct graph_style {
	enum output_format format;
	uint32_t fields; /* a bit for each */
	enum tree_order order;
	const char *function; /* or NULL */
	bool all;
	bool srcline;
	double min_percent; /* negative to fold only what is too large to read */
};

struct graph {
	const struct selection *selection;
	const struct graph_style *style;
	struct tree whole, under;
	const struct tree *shown;
	node_list origins; /* where the function is in the whole tree, costliest first */
};

/* Fails if the function was not called. Needs deinit either way. */
bool graph_init(struct graph *graph, const struct selection *selection,
		const struct graph_style *style);
void graph_deinit(struct graph *graph);

void print_graph(const struct graph *graph);
