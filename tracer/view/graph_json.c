#include "view/graph_json.h"

#include "view/heading.h"

static void print_json_paths(const struct graph *graph, struct json *json)
{
	AUTO_FREE node_list path = { 0 };

	json_open(json, "paths", '[');
	vector_each(origin, &graph->paths.origins) {
		json_open(json, NULL, '{');
		json_number(json, "calls", graph->paths.whole.nodes.items[*origin].calls);
		json_number(json, "total_ns", graph->paths.whole.nodes.items[*origin].total);
		json_open(json, "path", '[');
		for (tree_path(&graph->paths.whole, *origin, &path); path.count; path.count--)
			json_string(json, NULL,
				    graph_function(graph, &graph->paths.whole, vector_last(&path))
					    ->name);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void print_json_figures(const struct graph *graph, struct json *json, uint32_t number)
{
	static const char *const keys[FIGURE_RECURSIVE_CALLS][2] = {
		{ "calls", "calls_spread" },
		{ "total_ns", "total_spread_ns" },
		{ "self_ns", "self_spread_ns" },
		{ "total_cpu_ns", "total_cpu_spread_ns" },
		{ "total_blocked_ns", "total_blocked_spread_ns" },
		{ "total_preempted_ns", "total_preempted_spread_ns" },
	};
	const struct paths *paths = &graph->paths;
	const struct node *node = &paths->shown->nodes.items[number];

	for (int i = 0; i < (graph->selection->has_waits ? FIGURE_RECURSIVE_CALLS : FIGURE_ON_CPU);
	     i++) {
		struct typical figure = paths_figure(paths, number, i);

		json_number(json, keys[i][0], figure.median);
		if (paths->runs > 1)
			json_number(json, keys[i][1], figure.spread);
	}
	if (paths->shown->faults.count) {
		json_number(json, "total_faults", paths->shown->faults.items[number].total);
		json_number(json, "self_faults", paths->shown->faults.items[number].self);
	}
	if (graph->style->relative_to) {
		json_percent(json, "total_percent", node->total, paths->base_time);
		json_percent(json, "self_percent", node->self, paths->base_time);
	}
	if (paths->errors) {
		struct path_error error = paths->errors[number];

		json_number(json, "total_error_ns", error.total);
		json_number(json, "self_error_ns", error.self);
		json_bool(json, "total_within_error", is_within_error(node->total, error.total));
		json_bool(json, "self_within_error", is_within_error(node->self, error.self));
	}
	if (paths->shown->recursions.count) {
		json_number(json, "recursive_calls",
			    paths_figure(paths, number, FIGURE_RECURSIVE_CALLS).median);
		json_known_number(json, "back_to", paths->shown->recursions.items[number].back_to);
	}
	if (node->kinds & CALLS_SAMPLED)
		json_bool(json, "sampled", true);
	if (node->kinds & CALLS_INLINED)
		json_string(json, "inlined", node->kinds & CALLS_REAL ? "partly" : "always");
}

/* A flat list, since JSON parsers refuse the nesting that real call trees have. */
void print_graph_json(const struct graph *graph, struct outline *outline)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_heading(&json, graph->selection);
	json_overhead(&json, graph->selection);
	json_number(&json, "total_ns", graph->paths.whole.nodes.items[0].total);
	if (graph->paths.whole.faults.count)
		json_number(&json, "total_faults", graph->paths.whole.faults.items->total);
	if (graph->paths.runs > 1) {
		json_number(&json, "runs", graph->paths.runs);
		json_number(&json, "total_spread_ns", graph->paths.total_spread);
	}
	if (graph->style->relative_to) {
		json_open(&json, "relative_to", '{');
		json_string(&json, "name", graph->style->relative_to);
		json_number(&json, "total_ns", graph->paths.base_time);
		json_close(&json, '}');
	}
	if (graph->style->reverse)
		json_number(&json, "cut_ns", outline->cut);
	else if (graph->style->function)
		print_json_paths(graph, &json);
	json_open(&json, "nodes", '[');
	for (struct outline_line line; !output.closed && outline_next(outline, &line);) {
		if (!line.node || line.folded)
			continue;
		json_open(&json, NULL, '{');
		json_number(&json, "id", line.node);
		json_known_number(&json, "parent",
				  graph->paths.shown->nodes.items[line.node].parent);
		json_number(&json, "depth", line.depth);
		json_function(&json, graph_function(graph, graph->paths.shown, line.node));
		print_json_figures(graph, &json, line.node);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}
