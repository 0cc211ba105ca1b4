#include "view/graph.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "view/heading.h"

#define READABLE_NODES 1000
#define READABLE_PATHS 10
#define INDENT 3

static const struct {
	const char *title;
	size_t width; /* with the space before it */
} columns[GRAPH_FIELDS] = {
	{ "TOTAL TIME", 12 }, { "TOTAL %", 9 },	 { "SELF TIME", 12 },
	{ "SELF %", 9 },      { "ADDRESS", 14 },
};

static const struct routine *routine_of(const struct graph *graph, const struct tree *tree,
					uint32_t node)
{
	return &graph->selection->names.routines.items[tree->nodes.items[node].routine];
}

static int costliest_first(const void *left, const void *right, void *argument)
{
	const struct node *a = (const struct node *)argument + *(const uint32_t *)left;
	const struct node *b = (const struct node *)argument + *(const uint32_t *)right;

	return COMPARE(b->total, a->total) ?: COMPARE(a, b);
}

static bool refuse_function(const struct graph *graph)
{
	const char *wanted = graph->style->function;
	const struct routine *nearest = NULL;

	vector_each(routine, &graph->selection->names.routines)
		if (routine->function->address && strcasestr(routine->name, wanted) &&
		    strcmp(routine->name, wanted) != 0 &&
		    (!nearest || strlen(routine->name) < strlen(nearest->name)))
			nearest = routine;
	if (nearest)
		return fail("no call of '%s' in %s; did you mean '%s'?", wanted,
			    graph->selection->trace->path, nearest->name);
	return fail("no call of '%s' in %s; 'ftr report' lists the functions", wanted,
		    graph->selection->trace->path);
}

bool graph_init(struct graph *graph, const struct selection *selection,
		const struct graph_style *style)
{
	const struct names *names = &selection->names;
	struct selection reach = *selection;

	*graph = (struct graph){ .selection = selection, .style = style, .shown = &graph->whole };
	if (style->function)
		reach.depth = DEPTH_UNLIMITED;
	if (!tree_init(&graph->whole, &reach))
		return false;
	if (!style->function)
		return true;

	AUTO_FREE bool *wanted = NEW_ARRAY(bool, names->routines.count);

	for (size_t i = 0; i < names->routines.count; i++)
		wanted[i] = routine_is_called(&names->routines.items[i], style->function);
	tree_init_under(&graph->under, &graph->whole, wanted, selection->depth, &graph->origins);
	graph->shown = &graph->under;
	if (!graph->origins.count)
		return refuse_function(graph);
	qsort_r(graph->origins.items, graph->origins.count, sizeof(uint32_t), costliest_first,
		graph->whole.nodes.items);
	return true;
}

void graph_deinit(struct graph *graph)
{
	tree_deinit(&graph->whole);
	tree_deinit(&graph->under);
	vector_deinit(&graph->origins);
}

/* From the node outwards. */
static void find_path(const struct tree *tree, uint32_t node, node_list *path)
{
	for (path->count = 0; node; node = tree->nodes.items[node].parent)
		vector_push(path, node);
}

static void print_routine(const struct graph *graph, const struct tree *tree, uint32_t node)
{
	out_text(routine_of(graph, tree, node)->label);
	if (graph->style->srcline)
		print_source(graph->selection->trace, routine_of(graph, tree, node));
}

static void print_paths(const struct graph *graph)
{
	AUTO_FREE node_list path = { 0 };
	struct node rest = { 0 };

	out_text("=============== BACKTRACE ===============\n");
	for (size_t i = 0; i < graph->origins.count; i++) {
		const struct node *node = &graph->whole.nodes.items[graph->origins.items[i]];

		if (i >= READABLE_PATHS && !graph->style->all) {
			rest.calls += node->calls;
			rest.total += node->total;
			continue;
		}
		out_format(" backtrace #%zu: hit %" PRIu64 ", time %s\n", i, node->calls,
			   duration_text(node->total).text);
		find_path(&graph->whole, graph->origins.items[i], &path);
		for (size_t level = 0; level < path.count; level++) {
			out_format("   [%zu] ", level);
			print_routine(graph, &graph->whole, path.items[path.count - 1 - level]);
			out_text("\n");
		}
		out_text("\n");
	}
	if (graph->origins.count > READABLE_PATHS && !graph->style->all)
		out_format(" %zu more: hit %" PRIu64 ", time %s (--all shows them)\n\n",
			   graph->origins.count - READABLE_PATHS, rest.calls,
			   duration_text(rest.total).text);
}

/* With no line, leaves the columns blank. */
static void print_margin(const struct graph *graph, const struct outline_line *line)
{
	uint64_t whole = graph->whole.nodes.items[0].total;

	for (uint32_t fields = graph->style->fields; fields; fields &= fields - 1) {
		enum graph_field field = __builtin_ctz(fields);
		size_t width = columns[field].width;

		if (!line || (field == GRAPH_ADDR && (line->folded || !line->node))) {
			out_repeat(' ', width);
		} else if (field == GRAPH_TOTAL || field == GRAPH_SELF) {
			out_text("  ");
			out_duration(field == GRAPH_TOTAL ? line->total : line->self);
		} else if (field == GRAPH_ADDR) {
			out_format("%*" PRIx64, (int)width,
				   routine_of(graph, graph->shown, line->node)->function->address);
		} else {
			out_text("  ");
			out_percent(field == GRAPH_TOTAL_PERCENT ? line->total : line->self, whole);
		}
	}
	if (graph->style->fields)
		out_text(" : ");
}

static void print_titles(const struct graph *graph)
{
	bool first = true;

	out_text("========== FUNCTION CALL GRAPH ==========\n");
	out_style(STYLE_BOLD);
	for (int field = 0; field < GRAPH_FIELDS; field++) {
		if (graph->style->fields & 1U << field) {
			out_text(first ? "#" : " ");
			out_right(columns[field].title, columns[field].width - 1);
			first = false;
		}
	}
	out_text(first ? "# FUNCTION" : "   FUNCTION");
	out_style(STYLE_PLAIN);
	out_text("\n");
}

static const char *program_name(const struct graph *graph)
{
	return text_basename(graph->selection->trace->run->command[0] ?: "");
}

static void print_label(const struct graph *graph, const struct outline_line *line)
{
	if (line->folded) {
		out_style(STYLE_FAINT);
		out_format("... %" PRIu32 " more", line->folded);
		if (line->folded == 1) {
			out_text(": ");
			print_routine(graph, graph->shown, line->node);
		}
		out_style(STYLE_PLAIN);
	} else {
		out_text("(");
		out_number(line->calls, 0);
		out_text(") ");
		if (line->node)
			print_routine(graph, graph->shown, line->node);
		else
			out_printable(program_name(graph));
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
	vector_cover(&prefix_lengths, top + 1);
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
		vector_cover(&prefix_lengths, (size_t)line.depth + 2);
		prefix_lengths.items[line.depth + 1] = prefix.count;
	}
}

static uint64_t choose_cut(const struct graph *graph)
{
	const struct graph_style *style = graph->style;

	if (style->min_percent >= 0) {
		double cut = (double)graph->whole.nodes.items[0].total * style->min_percent / 100;

		return (uint64_t)cut + ((double)(uint64_t)cut < cut);
	}
	return style->all || style->format == FORMAT_JSON ?
		       0 :
		       tree_cut_for(graph->shown, READABLE_NODES);
}

static void print_text(const struct graph *graph, struct outline *outline)
{
	uint64_t whole = graph->whole.nodes.items[0].total;

	out_text("# Function Call Graph for '");
	out_printable(graph->style->function ?: program_name(graph));
	out_text("'\n");
	print_filters(graph->selection);
	print_caveats(graph->selection->trace);
	if (graph->style->srcline)
		print_lack_of_sources(graph->selection->trace);
	if (graph->style->function)
		print_paths(graph);
	print_titles(graph);
	print_lines(graph, outline);
	if (outline->nodes_given < graph->shown->nodes.count)
		out_format(
			"\n# Showing %s of %s nodes: branches under %s (%.3g%%) are folded into \"N more\" lines.\n"
			"# --min-percent P moves the cut, and --all shows everything.\n",
			count_text(outline->nodes_given - 1).text,
			count_text(graph->shown->nodes.count - 1).text,
			duration_text(outline->cut).text,
			100 * (double)outline->cut / (double)(whole ?: 1));
}

static void print_json_paths(const struct graph *graph, struct json *json)
{
	AUTO_FREE node_list path = { 0 };

	json_open(json, "paths", '[');
	vector_each(origin, &graph->origins) {
		json_open(json, NULL, '{');
		json_number(json, "calls", graph->whole.nodes.items[*origin].calls);
		json_number(json, "total_ns", graph->whole.nodes.items[*origin].total);
		json_open(json, "path", '[');
		for (find_path(&graph->whole, *origin, &path); path.count; path.count--)
			json_string(json, NULL,
				    routine_of(graph, &graph->whole, vector_last(&path))->name);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* A flat list, since JSON parsers refuse the nesting that real call trees have. */
static void print_json(const struct graph *graph, struct outline *outline)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_heading(&json, graph->selection);
	json_number(&json, "total_ns", graph->whole.nodes.items[0].total);
	if (graph->style->function)
		print_json_paths(graph, &json);
	json_open(&json, "nodes", '[');
	for (struct outline_line line; !output.closed && outline_next(outline, &line);) {
		if (!line.node || line.folded)
			continue;
		json_open(&json, NULL, '{');
		json_number(&json, "id", line.node);
		json_known_number(&json, "parent", graph->shown->nodes.items[line.node].parent);
		json_number(&json, "depth", line.depth);
		json_routine(&json, routine_of(graph, graph->shown, line.node));
		json_number(&json, "calls", line.calls);
		json_number(&json, "total_ns", line.total);
		json_number(&json, "self_ns", line.self);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

void print_graph(const struct graph *graph)
{
	struct outline outline;

	outline_init(&outline, graph->shown, graph->style->order, choose_cut(graph));
	if (graph->style->format == FORMAT_JSON)
		print_json(graph, &outline);
	else
		print_text(graph, &outline);
	outline_deinit(&outline);
}
