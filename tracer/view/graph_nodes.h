/* What `ftr graph` shows: the call tree, whole or under one function, and its columns. */
#pragma once

#include "analysis/profile/outline.h"
#include "analysis/profile/paths.h"
#include "analysis/read/capabilities.h"
#include "output/table.h"

/* In the order of their columns. */
enum graph_field {
	GRAPH_TOTAL,
	GRAPH_TOTAL_SPREAD, /* with several runs, each spread goes with its time */
	GRAPH_TOTAL_PERCENT,
	GRAPH_TOTAL_AVG,
	GRAPH_TOTAL_MIN,
	GRAPH_TOTAL_MAX,
	GRAPH_ON_CPU,
	GRAPH_BLOCKED,
	GRAPH_PREEMPTED,
	GRAPH_SELF,
	GRAPH_SELF_SPREAD,
	GRAPH_SELF_PERCENT,
	GRAPH_TOTAL_FAULTS,
	GRAPH_SELF_FAULTS,
	GRAPH_ADDR,
	GRAPH_FIELDS
};

struct graph_column {
	const char *name; /* in options; NULL for a spread */
	struct column column;
	enum metric metric;
	int figure;
	unsigned needs; /* capabilities */
};

extern const struct graph_column graph_columns[GRAPH_FIELDS];

/* Sets of fields have a bit for each. */
uint32_t graph_fields_needing(unsigned needs);

#define GRAPH_FAULT_FIELDS (1U << GRAPH_TOTAL_FAULTS | 1U << GRAPH_SELF_FAULTS)

#define GRAPH_CALL_FIELDS (1U << GRAPH_TOTAL_AVG | 1U << GRAPH_TOTAL_MIN | 1U << GRAPH_TOTAL_MAX)

struct node_times {
	uint64_t calls, sum, least, greatest;
};

struct graph_style {
	enum output_format format;
	uint32_t fields; /* a bit for each */
	enum tree_order order;
	const char *function; /* or NULL */
	const char *relative_to; /* or NULL */
	bool phases; /* hides all but the matches of -C, and the functions named above */
	bool reverse, merge_recursion;
	bool all;
	bool srcline, of_tasks;
	double min_percent; /* negative to fold only what is too large to read */
};

/* A whole reversed tree is too large even for a program to read. */
static inline bool graph_gives_all(const struct graph_style *style)
{
	return style->all || (style->format == FORMAT_JSON && !style->reverse);
}

struct graph {
	const struct selection *selection;
	const struct graph_style *style;
	struct paths paths;
	const struct metrics *metrics; /* of the shown tree */
	struct node_times *times; /* of single calls, by node; NULL unless a column needs them */
	bool has_errors, has_faults;
	uint32_t fields; /* those of the style's that the trace can fill */
	size_t widths[GRAPH_FIELDS];
};

/* Fails if a function that the style names was not called. Needs deinit either way. */
bool graph_init(struct graph *graph, const struct selection *selection,
		const struct graph_style *style);
void graph_deinit(struct graph *graph);

/* Whether the node is <counted calls>. It and its children have no time of any kind. */
bool graph_lists_counts(const struct graph *graph, uint32_t node);

static inline const struct logical_function *graph_function(const struct graph *graph,
							    const struct tree *tree, uint32_t node)
{
	return &graph->selection->names.functions.items[tree->nodes.items[node].function];
}

/* The least time of a node that is not folded. */
uint64_t graph_cut(const struct graph *graph);
