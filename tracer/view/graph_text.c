#include "view/graph_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "view/graph_margin.h"
#include "view/heading.h"

#define READABLE_PATHS 10
#define INDENT 3

struct node_marks node_marks_of(const struct node *node, const struct logical_function *function)
{
	const unsigned kinds = node->kinds;
	struct node_marks marks = { "" };
	char *end = marks.text;

	if (kinds & CALLS_INLINED)
		end = stpcpy(end, kinds & CALLS_REAL ? " [partly inlined]" : " [inlined]");
	if (function->is_open_ended && kinds != CALLS_SAMPLED)
		end = stpcpy(end, OPEN_ENDED_MARK);
	if (kinds & CALLS_SAMPLED)
		stpcpy(end, kinds == CALLS_SAMPLED ? " [sampled]" : " [partly sampled]");
	return marks;
}

static void print_function(const struct graph *graph, const struct tree *tree, uint32_t node)
{
	const struct logical_function *function = graph_function(graph, tree, node);

	out_text(function->label);
	out_text(node_marks_of(&tree->nodes.items[node], function).text);
	if (graph->style->srcline)
		print_source(graph->selection->trace, function);
}

static void print_paths(const struct graph *graph)
{
	AUTO_FREE node_list path = { 0 };
	struct node rest = { 0 };

	out_text("=============== BACKTRACE ===============\n");
	for (size_t i = 0; i < graph->paths.origins.count; i++) {
		const struct node *node =
			&graph->paths.whole.nodes.items[graph->paths.origins.items[i]];

		if (i >= READABLE_PATHS && !graph->style->all) {
			rest.calls += node->calls;
			rest.total += node->total;
			continue;
		}
		out_format(" backtrace #%zu: ", i);
		if (node->kinds != CALLS_SAMPLED)
			out_format("hit %" PRIu64 ", ", node->calls);
		out_format("time %s\n", duration_text(node->total).text);
		tree_path(&graph->paths.whole, graph->paths.origins.items[i], &path);
		for (size_t level = 0; level < path.count; level++) {
			out_format("   [%zu] ", level);
			print_function(graph, &graph->paths.whole,
				       path.items[path.count - 1 - level]);
			out_text("\n");
		}
		out_text("\n");
	}
	if (graph->paths.origins.count > READABLE_PATHS && !graph->style->all)
		out_format(" %zu more: hit %" PRIu64 ", time %s (--all shows them)\n\n",
			   graph->paths.origins.count - READABLE_PATHS, rest.calls,
			   duration_text(rest.total).text);
}

static const char *program_name(const struct graph *graph)
{
	return text_basename(graph->selection->trace->run->command[0] ?: "");
}

static void print_recursion(const struct graph *graph, uint32_t node)
{
	const struct tree *tree = graph->paths.shown;

	if (!tree->recursions.count)
		return;

	uint64_t calls = paths_figure(&graph->paths, node, FIGURE_RECURSIVE_CALLS).median;
	uint32_t back_to = tree->recursions.items[node].back_to;

	if (calls)
		out_format(" [%" PRIu64 " recursive]", calls);
	if (back_to)
		out_format(" [back to %s]", graph_function(graph, tree, back_to)->label);
}

/* A reversed tree counts the calls of the function at its top, and sampled code has none. */
static bool is_above_samples(const struct graph *graph, const struct outline_line *line)
{
	return graph->style->reverse && line->node && !line->calls &&
	       graph->paths.shown->nodes.items[line->node].total &&
	       graph_uses_samples(graph->style, graph->selection->trace);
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
			print_graph_margin(graph, NULL);
			out_bytes(prefix.items, prefix.count);
			out_bytes(" |", branches ? 2 : 0);
			out_text("\n");
		}
		print_graph_margin(graph, &line);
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
	const struct paths *paths = &graph->paths;

	for (size_t i = 0; paths->errors && i < paths->shown->nodes.count; i++) {
		const struct node *node = &paths->shown->nodes.items[i];

		if (node->total >= cut && ((graph->fields & 1U << GRAPH_TOTAL &&
					    is_within_error(node->total, paths->errors[i].total)) ||
					   (graph->fields & 1U << GRAPH_SELF &&
					    is_within_error(node->self, paths->errors[i].self))))
			return true;
	}
	return false;
}

static size_t count_rare(const struct paths *paths)
{
	size_t count = 0;

	for (size_t i = 1; paths->runs > 1 && i < paths->shown->nodes.count; i++)
		count += !paths->shown->nodes.items[i].calls &&
			 !paths->shown->nodes.items[i].total &&
			 !paths_figure(paths, (uint32_t)i, FIGURE_TOTAL_FAULTS).median;
	return count;
}

static void print_heading(const struct graph *graph, uint64_t cut)
{
	const struct selection *selection = graph->selection;
	const struct graph_style *style = graph->style;

	out_text("# Function Call Graph for '");
	out_printable(style->function ?: program_name(graph));
	out_text("'\n");
	if (style->reverse)
		out_format(
			"# Reversed: under a function are its callers, each with its part of the top one's %s.\n",
			style->function ? "calls and time" : "calls and self time");
	if (style->merge_recursion)
		out_text(
			"# Recursion is merged: a call of a function that is already on the path counts there.\n");
	if (graph->paths.shares.all.count)
		out_text(
			"# [sampled] is code with no hooks; its time is estimated from samples (--no-samples).\n");
	else if (graph->paths.shown->faults.count && graph_uses_samples(style, selection->trace))
		out_text(
			"# [sampled] is code with no hooks where page faults fell (--no-samples).\n");
	if (graph->paths.runs > 1)
		out_format("# Medians of %s runs; half of the runs lie within \u00b1 of each.\n",
			   count_text(graph->paths.runs).text);
	print_idle_runs(selection);
	print_rare(count_rare(&graph->paths), "path");
	if (style->relative_to) {
		out_text("# Relative to ");
		out_printable(style->relative_to);
		out_format(": 100%% is %s.\n", duration_text(graph->paths.base_time).text);
	}
	print_filters(selection);
	print_overhead(selection);
	if (has_marks(graph, cut))
		out_text("# A time with " WITHIN_ERROR_MARK
			 " is within the calibration's error: it may be all the tracer's.\n");
	if (style->fields & GRAPH_WAIT_FIELDS && !selection->has_waits) {
		out_text("# No columns for time on and off the CPU: ");
		out_printable(trace_has_waits(selection->trace) ?
				      "it was left out" :
				      trace_why_no_waits(selection->trace));
		out_text(".\n");
	}
	print_caveats(selection->trace);
}

void print_graph_text(const struct graph *graph, struct outline *outline)
{
	uint64_t whole = graph->paths.base_time;

	print_heading(graph, outline->cut);
	if (graph->style->srcline)
		print_lack_of_sources(graph->selection->trace);
	if (graph->paths.origins.count)
		print_paths(graph);
	print_graph_titles(graph);
	print_lines(graph, outline);
	if (outline->nodes_given < graph->paths.shown->nodes.count)
		out_format(
			"\n# Showing %s of %s%s nodes: branches under %s (%.3g%%) are folded into \"N more\" lines.\n"
			"# --min-percent P moves the cut, and --all shows everything.\n",
			count_text(outline->nodes_given - 1).text,
			graph->paths.unexplored.count ? "over " : "",
			count_text(graph->paths.shown->nodes.count - 1).text,
			duration_text(outline->cut).text,
			100 * (double)outline->cut / (double)(whole ?: 1));
}
