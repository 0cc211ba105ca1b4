#include "view/graph_text.h"

#include <inttypes.h>
#include <sys/param.h>

#include "view/graph.h"
#include "view/graph_margin.h"
#include "view/heading.h"

/* Of all the output, unless the user has chosen the cut. */
#define MAX_LINES 150
#define LEAST_PART 500
#define SHOWN_ORIGINS 5
/* The middle of a longer chain or path is left out. */
#define CHAIN_WIDTH 70
#define CHAIN_LENGTH 5
#define MAX_INDENTED 100

static const char *program_name(const struct graph *graph)
{
	return text_basename(graph->selection->trace->run->command[0] ?: "");
}

static void print_function(const struct graph *graph, const struct tree *tree, uint32_t node)
{
	const struct logical_function *function = graph_function(graph, tree, node);

	out_text(function->label);
	out_text(node_marks_of(graph->selection, &tree->nodes.items[node], function).text);
	if (graph->style->srcline)
		print_source(graph->selection->trace, function);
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
static bool has_count(const struct graph *graph, uint32_t node)
{
	return graph->paths.shown->nodes.items[node].kinds != CALLS_SAMPLED &&
	       !graph_lists_counts(graph, node) &&
	       !(graph->style->reverse && !calls_of(graph->metrics, node) &&
		 total_of(graph->metrics, node) &&
		 (graph->selection->counter || graph->selection->counted_clock));
}

static void print_count(const struct graph *graph, uint32_t node)
{
	if (!has_count(graph, node))
		return;
	out_text("(");
	out_number(calls_of(graph->metrics, node), 0);
	out_text(") ");
}

static void print_node(const struct graph *graph, uint32_t node)
{
	if (!node) {
		out_text("(1) ");
		return out_printable(program_name(graph));
	}
	print_count(graph, node);
	print_function(graph, graph->paths.shown, node);
	print_recursion(graph, node);
}

/* Lists the nodes below the first, up to the last, the last first. Returns how many of them fit. */
static size_t list_chain(const struct graph *graph, const struct tree *tree, uint32_t first,
			 uint32_t last, node_list *chain)
{
	size_t width = strlen(graph_function(graph, tree, first)->label), fitting = 0;

	for (chain->count = 0; last != first; last = tree->nodes.items[last].parent) {
		width += strlen(" > ") + strlen(graph_function(graph, tree, last)->label);
		fitting += (width <= CHAIN_WIDTH && fitting < CHAIN_LENGTH) || !fitting;
		vector_push(chain, last);
	}
	return chain->count == fitting + 1 ? chain->count : fitting;
}

static void print_gap(const char *link, size_t levels)
{
	if (levels)
		out_styled(STYLE_FAINT, "%s[%s levels]", link, count_text(levels).text);
}

static void print_chain(const struct graph *graph, const struct outline_line *line)
{
	const char *link = graph->style->reverse ? " < " : " > ";
	AUTO_FREE node_list chain = { 0 };
	size_t left = list_chain(graph, graph->paths.shown, line->node, line->end, &chain);

	print_node(graph, line->node);
	print_gap(link, chain.count - left);
	for (uint32_t before = line->node; left--; before = chain.items[left]) {
		out_text(link);
		if (calls_of(graph->metrics, chain.items[left]) != calls_of(graph->metrics, before))
			print_count(graph, chain.items[left]);
		out_text(graph_function(graph, graph->paths.shown, chain.items[left])->label);
	}
	if (line->unlisted)
		out_styled(STYLE_FAINT, "%s...", link);
}

static void print_fold(const struct graph *graph, const struct outline_line *line)
{
	out_style(STYLE_FAINT);
	out_format("... %" PRIu32 " more", line->folded);
	if (line->folded == 1) {
		out_text(": ");
		print_function(graph, graph->paths.shown, line->node);
	}
	out_style(STYLE_PLAIN);
}

/* Under FUNC, the root is not shown. */
static uint32_t top_depth(const struct graph *graph)
{
	return graph->style->function ? 1 : 0;
}

/* Every line hangs from its parent's, whether it has siblings or not. */
static void print_pruned_tree(const struct graph *graph, struct outline *outline)
{
	const uint32_t top = top_depth(graph);
	bool has_ended[MAX_INDENTED + 1] = { 0 }; /* by level: the last sibling is printed */

	for (struct outline_line line; !output.closed && outline_next(outline, &line);) {
		if (line.depth < top)
			continue;

		const uint32_t level = line.depth - top;

		print_graph_margin(graph, &line);
		if (level > MAX_INDENTED) {
			out_format("[level %" PRIu32 "] ", level);
		} else if (level) {
			for (uint32_t outer = 1; outer < level; outer++)
				out_text(has_ended[outer] ? "  " : "\u2502 ");
			out_text(line.is_last ? "\u2514\u2500" : "\u251c\u2500");
			has_ended[level] = line.is_last;
		}
		(line.folded ? print_fold : print_chain)(graph, &line);
		out_text("\n");
	}
}

/* In uftrace's layout, an only child stands right below its parent. */
static void print_whole_tree(const struct graph *graph, struct outline *outline)
{
	AUTO_FREE byte_buffer prefix = { 0 };
	AUTO_FREE VECTOR(size_t) prefix_lengths = { 0 }; /* for the lines at each depth */
	const uint32_t top = top_depth(graph);

	vector_reserve(&prefix, 1);
	vector_grow(&prefix_lengths, top + 1);
	for (struct outline_line line; !output.closed && outline_next(outline, &line);) {
		const bool branches = line.depth > top && !(line.is_first && line.is_last);

		if (line.depth < top)
			continue;
		prefix.count = prefix_lengths.items[line.depth];
		if (!line.is_first) {
			print_graph_margin(graph, NULL);
			out_buffer(&prefix);
			out_text(branches ? " |\n" : "\n");
		}
		print_graph_margin(graph, &line);
		out_buffer(&prefix);
		if (branches) {
			out_text(" +-");
			put_bytes(&prefix, line.is_last ? "   " : " | ", strlen(" +-"));
		}
		if (line.folded)
			print_fold(graph, &line);
		else
			print_node(graph, line.node);
		out_text("\n");
		vector_grow(&prefix_lengths, (size_t)line.depth + 2);
		prefix_lengths.items[line.depth + 1] = prefix.count;
	}
}

static void print_backtraces(const struct graph *graph)
{
	AUTO_FREE node_list path = { 0 };

	out_text("=============== BACKTRACE ===============\n");
	vector_each(origin, &graph->paths.origins) {
		out_format(" backtrace #%td: ", origin - graph->paths.origins.items);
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
}

static void print_origin(const struct graph *graph, const struct origin *origin)
{
	const struct tree *tree = graph->paths.whole;
	AUTO_FREE node_list chain = { 0 };
	uint32_t first = origin->node;

	while (tree->nodes.items[first].parent)
		first = tree->nodes.items[first].parent;

	size_t left = list_chain(graph, tree, first, origin->node, &chain);

	out_text(graph_function(graph, tree, first)->label);
	print_gap(" > ", chain.count - left);
	while (left--)
		out_format(" > %s", graph_function(graph, tree, chain.items[left])->label);
}

static size_t origin_lines(const struct graph *graph)
{
	const size_t count = graph->paths.origins.count;

	return count ? MIN(count, SHOWN_ORIGINS + 1) + 2 : 0;
}

/* A line for each of the costliest paths to FUNC. */
static void print_origins(const struct graph *graph)
{
	const struct origin *origins = graph->paths.origins.items;
	const size_t count = graph->paths.origins.count;
	const size_t shown = count > SHOWN_ORIGINS + 1 ? SHOWN_ORIGINS : count;

	out_styled(STYLE_BOLD, "%12s  %7s  %9s  Reached by\n", amount_title("Time").text, "Share",
		   "Calls");
	for (size_t i = 0; i < MIN(count, shown + 1); i++) {
		struct origin sum = origins[i];

		for (size_t more = i + 1; i == shown && more < count; more++) {
			sum.calls += origins[more].calls;
			sum.total += origins[more].total;
		}
		out_format("%12s  %7s  %9" PRIu64 "  ", amount_text(sum.total).text,
			   share_text(sum.total, graph->paths.base_time).text, sum.calls);
		if (i < shown)
			print_origin(graph, &sum);
		else
			out_styled(STYLE_FAINT, "... %s more paths",
				   count_text(count - shown).text);
		out_text("\n");
	}
	out_text("\n");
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

static void add_summary(struct document *document, const struct graph *graph)
{
	const struct selection *selection = graph->selection;
	const struct graph_style *style = graph->style;
	const struct paths *paths = &graph->paths;

	if (style->function && !style->relative_to)
		document_title(document,
			       "Function Call Graph for '%s': 100%% is %s, or %s of the run",
			       style->function, amount_text(paths->base_time).text,
			       share_text(paths->base_time, total_of(&paths->of_whole, 0)).text);
	else
		document_title(document, "Function Call Graph for '%s'",
			       style->function ?: program_name(graph));
	if (style->reverse)
		document_title(
			document,
			"Reversed: under a function are its callers, each with its part of the top one's %s.",
			style->function ? "time" : "self time");
	if (style->merge_recursion)
		document_fact(
			document, "merged recursion",
			"Recursion is merged: a call of a function that is already on the path counts there.");
	if (selection->counter && !selection_can(selection, CAP_CALLS))
		document_fact(document, "samples", "All of this is estimated from samples.");
	else if (selection->counter && selection->has_samples && time_counter(selection->trace))
		document_remark(
			document,
			"[sampled] is code with no hooks; its time is estimated from samples (--no-samples).");
	else if (selection->counter && graph->has_faults)
		document_remark(
			document,
			"[sampled] is code with no hooks where page faults fell (--no-samples).");
	add_medians(document, selection, paths->runs.count, true);
	add_rare(document, count_rare(paths), "path");
	add_relative_to(document, style->relative_to, paths->base_time);
	if (graph_has_doubts(graph, graph_cut(graph)))
		add_error_legend(document);
	if (style->fields & graph_fields_needing(CAP_WAITS) && !selection->has_waits)
		document_fact(
			document, "missing columns", "No columns for time on and off the CPU: %s.",
			trace_has_waits(selection->trace) ? "it was left out" :
							    trace_why_no_waits(selection->trace));
	if (style->srcline)
		add_lack_of_sources(document, selection->trace);
}

/* A chain has no room for marks, and one set of figures, which only totals are right for. */
static void begin_outline(struct outline *outline, const struct graph *graph, uint64_t cut)
{
	const uint32_t totals = 1U << GRAPH_TOTAL | 1U << GRAPH_TOTAL_SPREAD |
				1U << GRAPH_TOTAL_PERCENT | graph_fields_needing(CAP_WAITS) |
				1U << GRAPH_TOTAL_FAULTS;

	outline_init(outline, graph->paths.shown, graph->style->order, cut);
	outline->omits_nothings = graph->selection->unit != UNIT_TIME;
	outline->is_compact = cut > outline->omits_nothings && !graph->style->srcline &&
			      !graph->style->merge_recursion &&
			      (graph->style->reverse || !(graph->fields & ~totals));
}

static bool fits(const struct graph *graph, uint64_t cut, size_t room)
{
	CLEANUP(outline_deinit) struct outline outline;
	size_t lines = 0;

	begin_outline(&outline, graph, cut);
	for (struct outline_line line; lines <= room && outline_next(&outline, &line);)
		lines += line.depth >= top_depth(graph);
	return lines <= room;
}

/* A higher cut nearly always gives fewer lines. */
static uint64_t cut_to_fit(const struct graph *graph, size_t room)
{
	uint64_t low = MAX(paths_least_cut(&graph->paths), graph->selection->unit != UNIT_TIME);
	uint64_t high = total_of(graph->metrics, 0) + 1;

	if (!graph->paths.unexplored.count && fits(graph, low, room))
		return low;
	/* Once anything is folded, trifles need not fill the room. */
	low = MAX(MAX(low, graph->paths.base_time / LEAST_PART), 1);
	if (fits(graph, low, room))
		return low;
	while (low + 1 < high) {
		const uint64_t middle = low + (high - low) / 2;

		*(fits(graph, middle, room) ? &high : &low) = middle;
	}
	return high;
}

static void print_last_lines(const struct graph *graph, const struct outline *outline)
{
	const double percent = 100 * (double)outline->cut / (double)(graph->paths.base_time ?: 1);

	out_format("# Showing %s of %s%s paths: those under %s (%.2g%%) are folded into \"...\".\n",
		   count_text(outline->nodes_given - 1).text,
		   graph->paths.unexplored.count ? "over " : "",
		   count_text(graph->paths.shown->nodes.count - 1).text,
		   amount_text(outline->cut).text, percent);
	if (outline->is_compact)
		out_text(
			graph->style->reverse ?
				"# In \"a < b\", b calls a, and has nearly all of the line's time.\n" :
				"# In \"a > b\", a calls b, and b has nearly all of the line's time.\n");
	out_format(
		"# To go deeper, name a function, as in 'ftr graph FUNC'; or give --min-percent %.1g or --all.\n",
		MIN(percent / 5, 5));
}

void print_graph_text(const struct graph *graph)
{
	const struct graph_style *style = graph->style;
	struct document document = { 0 };
	CLEANUP(outline_deinit) struct outline outline;

	add_summary(&document, graph);

	const size_t heading = document_heading(&document, graph->selection, 0);
	/* The titles take one line, and there are three last lines. */
	const size_t others = heading + origin_lines(graph) + 1 + document.lines.count + 3;

	begin_outline(&outline, graph,
		      style->all || style->min_percent >= 0 ?
			      graph_cut(graph) :
			      cut_to_fit(graph, MAX_LINES - MIN(others, MAX_LINES / 2)));
	if (graph->paths.origins.count)
		(style->all ? print_backtraces : print_origins)(graph);
	if (style->all)
		out_text("========== FUNCTION CALL GRAPH ==========\n");
	print_graph_titles(graph);
	(style->all ? print_whole_tree : print_pruned_tree)(graph, &outline);
	document_end(&document);
	if (outline.nodes_given < graph->paths.shown->nodes.count &&
	    outline.cut > outline.omits_nothings)
		print_last_lines(graph, &outline);
}
