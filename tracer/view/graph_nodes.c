#include "view/graph_nodes.h"

#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "analysis/read/calls.h"
#include "analysis/read/counts.h"

#define READABLE_NODES 1000

#define COLUMN(name, type, title, metric, figure, needs)                                    \
	{                                                                                   \
		name, { COLUMN_##type, title, .key = NULL }, METRIC_##metric, figure, needs \
	}

const struct graph_column graph_columns[GRAPH_FIELDS] = {
	[GRAPH_TOTAL] = COLUMN("total", DURATION, "TOTAL TIME", TIME, FIGURE_TOTAL, 0),
	[GRAPH_TOTAL_SPREAD] = COLUMN(NULL, DURATION, "TOTAL \u00b1", TIME,
				      FIGURE_TOTAL | FIGURE_SPREAD, CAP_RUNS),
	[GRAPH_TOTAL_PERCENT] = COLUMN("total-pct", SHARE, "TOTAL %", TIME, FIGURE_TOTAL, 0),
	[GRAPH_TOTAL_AVG] = COLUMN("total-avg", DURATION, "TOTAL AVG", TIME, 0, CAP_TIMELINE),
	[GRAPH_TOTAL_MIN] = COLUMN("total-min", DURATION, "TOTAL MIN", TIME, 0, CAP_TIMELINE),
	[GRAPH_TOTAL_MAX] = COLUMN("total-max", DURATION, "TOTAL MAX", TIME, 0, CAP_TIMELINE),
	[GRAPH_ON_CPU] = COLUMN("total-cpu", DURATION, "ON CPU", ON_CPU, FIGURE_TOTAL, CAP_WAITS),
	[GRAPH_BLOCKED] = COLUMN("total-blocked", DURATION, "BLOCKED", BLOCKED, FIGURE_TOTAL,
				 CAP_WAITS | CAP_OFF_CPU),
	[GRAPH_PREEMPTED] = COLUMN("total-preempted", DURATION, "PREEMPTED", PREEMPTED,
				   FIGURE_TOTAL, CAP_WAITS | CAP_OFF_CPU),
	[GRAPH_SELF] = COLUMN("self", DURATION, "SELF TIME", TIME, FIGURE_SELF, 0),
	[GRAPH_SELF_SPREAD] = COLUMN(NULL, DURATION, "SELF \u00b1", TIME, FIGURE_SPREAD, CAP_RUNS),
	[GRAPH_SELF_PERCENT] = COLUMN("self-pct", SHARE, "SELF %", TIME, FIGURE_SELF, 0),
	[GRAPH_TOTAL_FAULTS] =
		COLUMN("total-faults", NUMBER, "TOTAL FAULTS", FAULTS, FIGURE_TOTAL, CAP_FAULTS),
	[GRAPH_SELF_FAULTS] =
		COLUMN("self-faults", NUMBER, "SELF FAULTS", FAULTS, FIGURE_SELF, CAP_FAULTS),
	[GRAPH_ADDR] = { "addr", .column = { COLUMN_FIGURE, "ADDRESS", .width = 12 } },
};

uint32_t graph_fields_needing(unsigned needs)
{
	uint32_t fields = 0;

	for (int field = 0; field < GRAPH_FIELDS; field++)
		fields |= graph_columns[field].needs & needs ? 1U << field : 0;
	return fields;
}

/* Borrows all but the sites' tables from the selection's setup. */
static void init_phases(struct filter_setup *phases, const struct selection *selection,
			const struct paths_request *named)
{
	*phases = *selection->setup;
	memset(&phases->kinds, 0, sizeof(phases->kinds));
	memset(&phases->effects, 0, sizeof(phases->effects));
	phases->actions |= ACTION_HIDE;
	for (uint32_t site = 1; site < selection->setup->effects.count; site++) {
		struct effect effect = selection->setup->effects.items[site];
		uint32_t function = selection->names.by_site[site];

		if (!(effect.actions & ACTION_CALLER) &&
		    !(named->roots && named->roots[function]) &&
		    !(named->base && named->base[function]))
			effect.actions |= ACTION_HIDE;
		filter_setup_site(phases, site, effect);
	}
}

static void phases_deinit(struct filter_setup *phases)
{
	vector_deinit(&phases->kinds);
	vector_deinit(&phases->effects);
}

static uint32_t with_self_for_total(uint32_t fields)
{
	return (fields & ~(1U << GRAPH_TOTAL | 1U << GRAPH_TOTAL_PERCENT)) |
	       (fields & 1U << GRAPH_TOTAL ? 1U << GRAPH_SELF : 0) |
	       (fields & 1U << GRAPH_TOTAL_PERCENT ? 1U << GRAPH_SELF_PERCENT : 0);
}

static void choose_columns(struct graph *graph)
{
	const struct paths *paths = &graph->paths;
	const unsigned lacking =
		lacking_capabilities(graph->selection, CAP_WAITS | CAP_OFF_CPU | CAP_TIMELINE) |
		(graph->style->reverse || graph->style->merge_recursion ? CAP_TIMELINE : 0) |
		(graph->has_faults ? 0 : CAP_FAULTS);
	uint32_t fields = graph->style->fields & ~graph_fields_needing(lacking | CAP_RUNS);
	size_t more_digits = 0;

	if (graph->style->reverse && !graph->style->function)
		fields = with_self_for_total(fields);
	if (paths->runs.count > 1 && selection_can(graph->selection, CAP_CALLS))
		fields |= (fields & 1U << GRAPH_TOTAL ? 1U << GRAPH_TOTAL_SPREAD : 0) |
			  (fields & 1U << GRAPH_SELF ? 1U << GRAPH_SELF_SPREAD : 0);
	graph->fields = fields;
	/* Relative to a short function, a percentage can have any number of digits. */
	for (uint64_t times = total_of(&paths->shown->metrics, 0) / (paths->base_time ?: 1);
	     graph->style->relative_to && times >= 10; times /= 10)
		more_digits++;
	for (int field = 0; field < GRAPH_FIELDS; field++) {
		const struct column *column = &graph_columns[field].column;

		graph->widths[field] =
			column_width(column) + (column->type == COLUMN_SHARE ? more_digits : 0);
	}
}

#define NO_NODE UINT32_MAX

/* The node of a call under its caller's. Under FUNC, the tree begins at its outermost calls. */
static uint32_t node_under(const struct tree *tree, const bool *roots, uint32_t parent,
			   uint32_t function)
{
	if (parent == NO_NODE || (!parent && roots && !roots[function]))
		return parent;
	return tree_find_child(tree, parent, function) ?: NO_NODE;
}

/* No tree can tell how long single calls took, so this reads them again. */
static struct node_times *time_calls(const struct selection *selection, const struct tree *tree,
				     const bool *roots)
{
	struct node_times *times = NEW_ARRAY(struct node_times, tree->nodes.count);
	/* For the callers that have been looked up: their numbers and nodes. */
	AUTO_FREE VECTOR(struct known_call {
		uint64_t number;
		uint32_t node;
	}) path = { 0 };
	AUTO_CALL_READER reader;

	call_reader_init(&reader, selection, 0);
	vector_push(&path, (struct known_call){ 0 });
	for (struct call call; call_reader_next(&reader, &call);) {
		path.count = MIN(path.count, reader.callers.count + 1);
		while (path.count > 1 &&
		       vector_last(&path).number != reader.callers.items[path.count - 2].number)
			path.count--;
		while (path.count <= reader.callers.count) {
			const struct call *caller = &reader.callers.items[path.count - 1];
			const uint32_t node =
				node_under(tree, roots, vector_last(&path).node, caller->function);

			vector_push(&path, (struct known_call){ caller->number, node });
		}

		const uint32_t node =
			node_under(tree, roots, vector_last(&path).node, call.function);

		if (!node || node == NO_NODE || call.flags & EVENT_RESUMED)
			continue;
		times[node].least =
			times[node].calls++ ? MIN(times[node].least, call.total) : call.total;
		times[node].greatest = MAX(times[node].greatest, call.total);
		times[node].sum += call.total;
	}
	return times;
}

bool graph_init(struct graph *graph, const struct selection *selection,
		const struct graph_style *style)
{
	AUTO_FREE bool *roots = subject_functions(&selection->names, style->function);
	AUTO_FREE bool *base = subject_functions(&selection->names, style->relative_to);
	struct paths *paths = &graph->paths;
	struct paths_request request = {
		.roots = roots,
		.base = base				     ?:
				style->format == FORMAT_TEXT ? roots :
							       NULL,
		.with_waits = style->fields & graph_fields_needing(CAP_WAITS) ||
			      style->format == FORMAT_JSON,
		.with_errors = true,
		.with_faults = !style->reverse && fault_counter(selection->trace),
		.merges_recursion = style->merge_recursion,
		.reverses = style->reverse,
		.max_nodes = style->all || style->min_percent >= 0 ? 0 : READABLE_NODES,
		.least_share = MAX(style->min_percent, 0) / 100
	};
	struct selection reading = *selection;
	CLEANUP(phases_deinit) struct filter_setup phases = { 0 };

	*graph = (struct graph){ selection, style,
				 .has_errors = selection_can(selection, CAP_ERRORS),
				 .has_faults = request.with_faults };
	if (style->phases) {
		if (!selection->setup || !(selection->setup->actions & ACTION_CALLER))
			return fail("--phases needs -C to name them, as in -C parse -C run");
		init_phases(&phases, selection, &request);
		reading.setup = &phases;
	}
	if (!paths_init(paths, &reading, &request))
		return false;
	if (roots && paths->shown->nodes.count == 1)
		return subject_refuse(selection, style->function);
	if (base && !paths->has_base)
		return subject_refuse(selection, style->relative_to);
	if (base && !paths->base_time)
		return fail("'%s' has no time among the selected calls, so it cannot be 100%%",
			    style->relative_to);
	graph->metrics = &paths->shown->metrics;
	choose_columns(graph);
	if (graph->fields & GRAPH_CALL_FIELDS)
		graph->times = time_calls(&reading, paths->shown, roots);
	return true;
}

void graph_deinit(struct graph *graph)
{
	paths_deinit(&graph->paths);
	free(graph->times);
}

bool graph_lists_counts(const struct graph *graph, uint32_t node)
{
	return node && !graph->style->reverse &&
	       selection_lists_counts(graph->selection,
				      graph->paths.shown->nodes.items[node].function);
}

static uint64_t choose_cut(const struct graph *graph)
{
	const struct tree *tree = graph->paths.shown;
	const struct graph_style *style = graph->style;

	if (style->min_percent >= 0) {
		double cut = (double)graph->paths.base_time * style->min_percent / 100;

		return cut >= (double)INT64_MAX ? INT64_MAX :
						  (uint64_t)cut + ((double)(uint64_t)cut < cut);
	}
	if (graph_gives_all(style))
		return 0;
	return MIN(tree_cut_for(tree, READABLE_NODES),
		   style->reverse ? total_of(&tree->metrics, 0) : UINT64_MAX);
}

uint64_t graph_cut(const struct graph *graph)
{
	return MAX(choose_cut(graph), paths_least_cut(&graph->paths));
}
