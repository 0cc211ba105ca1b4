#include "view/graph.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "view/heading.h"

#define READABLE_PATHS 10
#define INDENT 3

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

static void print_titles(const struct graph *graph)
{
	out_text("========== FUNCTION CALL GRAPH ==========\n");
	out_style(STYLE_BOLD);
	for (uint32_t fields = graph->fields; fields; fields &= fields - 1) {
		const int field = __builtin_ctz(fields);

		out_text(fields == graph->fields ? "# " : "  ");
		out_right(amount_title(graph_columns[field].column.title).text,
			  graph->widths[field]);
	}
	out_text(graph->fields ? "   FUNCTION" : "# FUNCTION");
	out_style(STYLE_PLAIN);
	out_text("\n");
}

/* Whether the field, which is total or self time, is shown with WITHIN_ERROR_MARK. */
static bool is_doubtful(const struct graph *graph, enum graph_field field, size_t number)
{
	return graph->has_errors && graph->fields & 1U << field &&
	       is_within_error(graph->metrics, graph_columns[field].figure, number);
}

/* A fold has only its two times. The cell of an address points to the buffer. */
static struct cell cell_of(const struct graph *graph, enum graph_field field,
			   const struct outline_line *line, struct short_text *buffer)
{
	const struct graph_column *column = &graph_columns[field];
	const uint64_t time = column->figure == FIGURE_TOTAL ? line->total : line->self;
	const uint64_t base = graph->paths.base_time;

	if (column->column.type == COLUMN_SHARE)
		return (struct cell){ .number = graph->style->relative_to ? time : MIN(time, base),
				      .whole = base };
	if (field == GRAPH_TOTAL || field == GRAPH_SELF)
		return (struct cell){ .number = time,
				      .is_doubtful = !line->folded &&
						     is_doubtful(graph, field, line->node) };
	if (line->folded || (field == GRAPH_ADDR && !line->node))
		return (struct cell){ .is_blank = true };
	if (1U << field & GRAPH_CALL_FIELDS) {
		const struct node_times *times = &graph->times[line->node];

		return (struct cell){ .number = field == GRAPH_TOTAL_MIN ?
							times->least :
						field == GRAPH_TOTAL_MAX ?
							times->greatest :
							times->sum / (times->calls ?: 1),
				      .is_blank = !times->calls };
	}
	if (field == GRAPH_ADDR) {
		snprintf(
			buffer->text, sizeof(buffer->text), "%" PRIx64,
			graph_function(graph, graph->paths.shown, line->node)->first_copy->address);
		return (struct cell){ .text = buffer->text };
	}
	return (struct cell){ .number = metrics_get(graph->metrics, column->metric, column->figure,
						    line->node) };
}

/* With no line, it leaves the columns blank. A tree may be vast, so no table holds its lines. */
static void print_margin(const struct graph *graph, const struct outline_line *line)
{
	struct cell cell = { 0 };
	struct short_text buffer;

	for (uint32_t fields = graph->fields; fields; fields &= fields - 1) {
		const int field = __builtin_ctz(fields);

		if (!line) {
			out_repeat(' ', 2 + graph->widths[field]);
			continue;
		}
		out_bytes(cell.is_doubtful ? WITHIN_ERROR_MARK " " : "  ", 2);
		cell = cell_of(graph, field, line, &buffer);
		print_cell(&graph_columns[field].column, &cell, graph->widths[field]);
	}
	if (graph->fields)
		out_bytes(cell.is_doubtful ? WITHIN_ERROR_MARK ": " : " : ", 3);
}

static void print_function(const struct graph *graph, const struct tree *tree, uint32_t node)
{
	const struct logical_function *function = graph_function(graph, tree, node);

	out_text(function->label);
	out_text(node_marks_of(graph->selection, &tree->nodes.items[node], function).text);
	if (graph->style->srcline)
		print_source(graph->selection->trace, function);
}

static void print_paths(const struct graph *graph)
{
	AUTO_FREE node_list path = { 0 };
	struct origin rest = { 0 };

	out_text("=============== BACKTRACE ===============\n");
	for (size_t i = 0; i < graph->paths.origins.count; i++) {
		const struct origin *origin = &graph->paths.origins.items[i];

		if (i >= READABLE_PATHS && !graph->style->all) {
			rest.calls += origin->calls;
			rest.total += origin->total;
			continue;
		}
		out_format(" backtrace #%zu: ", i);
		if (graph->paths.whole->nodes.items[origin->node].kinds != CALLS_SAMPLED)
			out_format("hit %" PRIu64 ", ", origin->calls);
		out_format("%s %s\n", amount_title("time").text, amount_text(origin->total).text);
		tree_path(graph->paths.whole, origin->node, &path);
		for (size_t level = 0; level < path.count; level++) {
			out_format("   [%zu] ", level);
			print_function(graph, graph->paths.whole,
				       path.items[path.count - 1 - level]);
			out_text("\n");
		}
		out_text("\n");
	}
	if (graph->paths.origins.count > READABLE_PATHS && !graph->style->all)
		out_format(" %zu more: hit %" PRIu64 ", %s %s (--all shows them)\n\n",
			   graph->paths.origins.count - READABLE_PATHS, rest.calls,
			   amount_title("time").text, amount_text(rest.total).text);
}

static const char *program_name(const struct graph *graph)
{
	return text_basename(graph->selection->trace->run->command[0] ?: "");
}

static void print_recursion(const struct graph *graph, uint32_t node)
{
	const struct tree *tree = graph->paths.shown;

	if (!tree->back_edges.count)
		return;

	uint64_t calls = metrics_get(graph->metrics, METRIC_RECURSIVE_CALLS, FIGURE_SELF, node);
	uint32_t back_to = tree->back_edges.items[node];

	if (calls)
		out_format(" [%" PRIu64 " recursive]", calls);
	if (back_to)
		out_format(" [back to %s]", graph_function(graph, tree, back_to)->label);
}

/* A reversed tree counts the calls of the function at its top, and sampled code has none. */
static bool is_above_samples(const struct graph *graph, const struct outline_line *line)
{
	return graph->style->reverse && line->node && !line->calls && line->total &&
	       (graph->selection->counter || graph->selection->counted_clock);
}

static void print_label(const struct graph *graph, const struct outline_line *line)
{
	if (line->folded) {
		out_style(STYLE_FAINT);
		out_format("... %" PRIu32 " more", line->folded);
		if (line->folded == 1) {
			out_text(": ");
			print_function(graph, graph->paths.shown, line->node);
		}
		out_style(STYLE_PLAIN);
	} else if (graph->paths.shown->nodes.items[line->node].kinds == CALLS_SAMPLED ||
		   is_above_samples(graph, line)) {
		print_function(graph, graph->paths.shown, line->node);
	} else {
		out_text("(");
		out_number(line->calls, 0);
		out_text(") ");
		if (line->node)
			print_function(graph, graph->paths.shown, line->node);
		else
			out_printable(program_name(graph));
		print_recursion(graph, line->node);
	}
	out_text("\n");
}

/*
 * An only child stands right below its parent, so a long chain does not drift off the screen. So
 * does the only child that is not folded, with the fold as a twig between the two.
 */
static void print_lines(const struct graph *graph, struct outline *outline)
{
	AUTO_FREE VECTOR(char) prefix = { 0 };
	AUTO_FREE VECTOR(size_t) prefix_lengths = { 0 }; /* for the lines at each depth */
	uint32_t top = graph->style->function ? 1 : 0;

	vector_reserve(&prefix, INDENT);
	vector_grow(&prefix_lengths, top + 1);
	for (struct outline_line line; !output.closed && outline_next(outline, &line);) {
		bool branches =
			line.depth > top && (line.folded || !(line.is_first && line.is_last));

		if (line.depth < top)
			continue;
		prefix.count = prefix_lengths.items[line.depth];
		if (!line.is_first && !line.folded) {
			print_margin(graph, NULL);
			out_bytes(prefix.items, prefix.count);
			out_bytes(" |", branches ? 2 : 0);
			out_text("\n");
		}
		print_margin(graph, &line);
		out_bytes(prefix.items, prefix.count);
		if (branches) {
			out_text(" +-");
			vector_reserve(&prefix, INDENT);
			memcpy(prefix.items + prefix.count, line.is_last ? "   " : " | ", INDENT);
			prefix.count += INDENT;
		}
		print_label(graph, &line);
		vector_grow(&prefix_lengths, (size_t)line.depth + 2);
		prefix_lengths.items[line.depth + 1] = prefix.count;
	}
}

static bool has_marks(const struct graph *graph, uint64_t cut)
{
	for (size_t i = 0; graph->has_errors && i < graph->paths.shown->nodes.count; i++)
		if (total_of(graph->metrics, i) >= cut &&
		    (is_doubtful(graph, GRAPH_TOTAL, i) || is_doubtful(graph, GRAPH_SELF, i)))
			return true;
	return false;
}

static size_t count_rare(const struct paths *paths)
{
	size_t count = 0;

	for (size_t i = 1; paths->runs.count > 1 && i < paths->shown->nodes.count; i++)
		count += !calls_of(&paths->shown->metrics, i) &&
			 !total_of(&paths->shown->metrics, i) &&
			 !metrics_get(&paths->shown->metrics, METRIC_FAULTS, FIGURE_TOTAL, i);
	return count;
}

static void print_summary(const struct graph *graph)
{
	const struct selection *selection = graph->selection;
	const struct graph_style *style = graph->style;

	out_line("# Function Call Graph for '%s'", style->function ?: program_name(graph));
	if (style->reverse)
		out_format(
			"# Reversed: under a function are its callers, each with its part of the top one's %s.\n",
			style->function ? "calls and time" : "calls and self time");
	if (style->merge_recursion)
		out_text(
			"# Recursion is merged: a call of a function that is already on the path counts there.\n");
	if (selection->counter && !selection_can(selection, CAP_CALLS))
		out_text("# All of this is estimated from samples.\n");
	else if (selection->counter && selection->has_samples && time_counter(selection->trace))
		out_text(
			"# [sampled] is code with no hooks; its time is estimated from samples (--no-samples).\n");
	else if (selection->counter && graph->has_faults)
		out_text(
			"# [sampled] is code with no hooks where page faults fell (--no-samples).\n");
	if (graph->paths.runs.count > 1)
		out_format("# Medians of %s runs; half of the runs lie within \u00b1 of each.\n",
			   count_text(graph->paths.runs.count).text);
	print_rare(count_rare(&graph->paths), "path");
	print_relative_to(NULL, graph->style->relative_to, graph->paths.base_time);
}

static void print_text(const struct graph *graph, struct outline *outline)
{
	const struct trace *trace = graph->selection->trace;
	uint64_t whole = graph->paths.base_time;

	if (has_marks(graph, outline->cut))
		print_error_legend();
	if (graph->style->fields & graph_fields_needing(CAP_WAITS) && !graph->selection->has_waits)
		out_line("# No columns for time on and off the CPU: %s.",
			 trace_has_waits(trace) ? "it was left out" : trace_why_no_waits(trace));
	if (graph->style->srcline)
		print_lack_of_sources(trace);
	if (graph->paths.origins.count)
		print_paths(graph);
	print_titles(graph);
	print_lines(graph, outline);
	if (outline->nodes_given < graph->paths.shown->nodes.count)
		out_format(
			"\n# Showing %s of %s%s nodes: branches under %s (%.3g%%) are folded into \"N more\" lines.\n"
			"# --min-percent P moves the cut, and --all shows everything.\n",
			count_text(outline->nodes_given - 1).text,
			graph->paths.unexplored.count ? "over " : "",
			count_text(graph->paths.shown->nodes.count - 1).text,
			amount_text(outline->cut).text,
			100 * (double)outline->cut / (double)(whole ?: 1));
}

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
	print_relative_to(json, graph->style->relative_to, graph->paths.base_time);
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
	struct document document = { .format = graph->style->format };
	CLEANUP(outline_deinit) struct outline outline;

	outline_init(&outline, graph->paths.shown, graph->style->order, graph_cut(graph));
	if (document.format == FORMAT_TEXT)
		print_summary(graph);
	document_heading(&document, graph->selection, 0);
	if (document.format == FORMAT_TEXT)
		print_text(graph, &outline);
	else
		print_json(graph, &document.json, &outline);
	document_end(&document);
}
