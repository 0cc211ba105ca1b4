#include "view/graph.h"

#include "view/graph_text.h"
#include "view/heading.h"

static void print_json_paths(const struct graph *graph, struct json *json)
{
	AUTO_FREE node_list path = { 0 };

	json_open(json, "paths", '[');
	vector_each(origin, &graph->paths.origins) {
		json_open(json, NULL, '{');
		json_number(json, "calls", origin->calls);
		json_amount(json, "total_ns", origin->total);
		json_open(json, "path", '[');
		for (tree_path(graph->paths.whole, origin->node, &path); path.count; path.count--)
			json_string(json, NULL,
				    data_name(graph_function(graph, graph->paths.whole,
							     vector_last(&path))));
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void print_json_figures(const struct graph *graph, struct json *json, uint32_t number)
{
	static const struct {
		const char *key, *spread_key;
		enum metric metric;
		int figure;
		bool is_of_waits;
	} members[] = {
		{ "calls", "calls_spread", METRIC_CALLS, FIGURE_SELF, false },
		{ "total_ns", "total_spread_ns", METRIC_TIME, FIGURE_TOTAL, false },
		{ "self_ns", "self_spread_ns", METRIC_TIME, FIGURE_SELF, false },
		{ "total_cpu_ns", "total_cpu_spread_ns", METRIC_ON_CPU, FIGURE_TOTAL, true },
		{ "total_blocked_ns", "total_blocked_spread_ns", METRIC_BLOCKED, FIGURE_TOTAL,
		  true },
		{ "total_preempted_ns", "total_preempted_spread_ns", METRIC_PREEMPTED, FIGURE_TOTAL,
		  true },
	};
	const struct paths *paths = &graph->paths;
	const struct metrics *metrics = graph->metrics;
	const struct node *node = &paths->shown->nodes.items[number];

	for (size_t i = 0;
	     i < COUNT_OF(members) && (!members[i].is_of_waits || graph->selection->has_waits);
	     i++) {
		json_amount(json, members[i].key,
			    metrics_get(metrics, members[i].metric, members[i].figure, number));
		if (paths->runs.count > 1)
			json_amount(json, members[i].spread_key,
				    metrics_get(metrics, members[i].metric,
						members[i].figure | FIGURE_SPREAD, number));
	}
	if (graph->times && graph->times[number].calls) {
		json_amount(json, "total_avg_ns",
			    graph->times[number].sum / graph->times[number].calls);
		json_amount(json, "total_min_ns", graph->times[number].least);
		json_amount(json, "total_max_ns", graph->times[number].greatest);
	}
	if (graph->has_faults) {
		json_number(json, "total_faults",
			    metrics_get(metrics, METRIC_FAULTS, FIGURE_TOTAL, number));
		json_number(json, "self_faults",
			    metrics_get(metrics, METRIC_FAULTS, FIGURE_SELF, number));
	}
	if (graph->style->relative_to) {
		json_percent(json, "total_percent", total_of(metrics, number), paths->base_time);
		json_percent(json, "self_percent", self_of(metrics, number), paths->base_time);
	}
	if (graph->has_errors) {
		json_amount(json, "total_error_ns",
			    metrics_get(metrics, METRIC_TIME, FIGURE_TOTAL | FIGURE_ERROR, number));
		json_amount(json, "self_error_ns",
			    metrics_get(metrics, METRIC_TIME, FIGURE_ERROR, number));
		json_bool(json, "total_within_error",
			  is_within_error(metrics, FIGURE_TOTAL, number));
		json_bool(json, "self_within_error", is_within_error(metrics, FIGURE_SELF, number));
	}
	if (paths->shown->back_edges.count) {
		json_number(
			json, "recursive_calls",
			metrics_get(graph->metrics, METRIC_RECURSIVE_CALLS, FIGURE_SELF, number));
		json_known_number(json, "back_to", paths->shown->back_edges.items[number]);
	}
	if (node->kinds & CALLS_SAMPLED)
		json_bool(json, "sampled", true);
	json_extent(json, "inlined",
		    extent_of(node->kinds & CALLS_IN_HOST, node->kinds & CALLS_REAL));
	json_extent(json, "untimed", untimed_of(node->kinds));
}

/* A flat list, since JSON parsers refuse the nesting that real call trees have. */
static void print_json(const struct graph *graph, struct json *json, struct outline *outline)
{
	const struct metrics *whole = &graph->paths.of_whole;

	json_amount(json, "total_ns", total_of(whole, 0));
	if (graph->has_faults)
		json_number(json, "total_faults",
			    metrics_get(whole, METRIC_FAULTS, FIGURE_TOTAL, 0));
	if (graph->paths.runs.count > 1) {
		json_number(json, "runs", graph->paths.runs.count);
		json_amount(json, "total_spread_ns",
			    metrics_get(whole, METRIC_TIME, FIGURE_TOTAL | FIGURE_SPREAD, 0));
	}
	json_relative_to(json, graph->style->relative_to, graph->paths.base_time);
	if (graph->style->reverse)
		json_amount(json, "cut_ns", outline->cut);
	else if (graph->style->function)
		print_json_paths(graph, json);
	json_open(json, "nodes", '[');
	for (struct outline_line line; !output.closed && outline_next(outline, &line);) {
		if (!line.node || line.folded)
			continue;
		json_open(json, NULL, '{');
		json_number(json, "id", line.node);
		json_known_number(json, "parent",
				  graph->paths.shown->nodes.items[line.node].parent);
		json_number(json, "depth", line.depth);
		json_function(json, graph_function(graph, graph->paths.shown, line.node));
		print_json_figures(graph, json, line.node);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void print_graph(const struct graph *graph)
{
	if (graph->style->format == FORMAT_TEXT)
		return print_graph_text(graph);

	struct document document = { .format = FORMAT_JSON };
	CLEANUP(outline_deinit) struct outline outline;

	outline_init(&outline, graph->paths.shown, graph->style->order, graph_cut(graph));
	document_heading(&document, graph->selection, 0);
	print_json(graph, &document.json, &outline);
	document_end(&document);
}

struct node_marks node_marks_of(const struct selection *selection, const struct node *node,
				const struct logical_function *function)
{
	const unsigned kinds = node->kinds;
	struct node_marks marks = { "" };
	char *end = marks.text;

	if (kinds & CALLS_IN_HOST)
		end = stpcpy(end, kinds & CALLS_REAL ? " [partly inlined]" : " [inlined]");
	end = stpcpy(end, untimed_mark(untimed_of(kinds)));
	if (function->is_open_ended && kinds != CALLS_SAMPLED)
		end = stpcpy(end, OPEN_ENDED_MARK);
	if (function->step && kinds & (CALLS_COUNTED | CALLS_SAMPLED))
		stpcpy(end, step_mark(function->step));
	else if (kinds & CALLS_SAMPLED && selection_can(selection, CAP_CALLS))
		stpcpy(end, kinds == CALLS_SAMPLED ? " [sampled]" : " [partly sampled]");
	return marks;
}
