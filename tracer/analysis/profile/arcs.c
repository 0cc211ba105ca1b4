#include "analysis/profile/arcs.h"

#include "analysis/profile/medians.h"
#include "analysis/profile/profile.h"
#include "base/error.h"

/* Most keys have one caller, so this spares nearly every look in a map. */
struct memo {
	uint32_t caller, row;
};

/* The rows are the functions, and then the arcs. */
struct graphing {
	struct arcs *arcs;
	const struct selection *selection;
	struct profile *profile;
	location_finder *find_location;
	void *context;
	struct memo *memos; /* by key */
	struct map by_caller_and_key, by_location; /* rows */
	uint32_t *innermost; /* by function: the depth of its innermost open node, or 0 */
	VECTOR(uint32_t) nesting; /* by row */
};

/* A node that the walk is in. */
struct open_node {
	uint32_t function, row;
	uint32_t chain; /* the row of the nearest call that its function did not make itself */
	uint32_t outer; /* the depth of the enclosing node of its function, or 0 */
};

static size_t first_arc_row(const struct graphing *graphing)
{
	return graphing->selection->names.functions.count;
}

static uint32_t find_row(struct graphing *graphing, uint32_t caller, uint32_t key)
{
	const uint32_t sites =
		graphing->find_location ? (uint32_t)graphing->selection->trace->sites.count : 0;
	const struct arc arc = { caller,
				 key < sites ? graphing->selection->names.by_site[key] :
					       key - sites,
				 .site = key < sites ? key : 0, .is_sampled = true };
	const uint64_t location =
		arc.site ? graphing->find_location(graphing->context, caller, key) : 0;
	const uint64_t hash = map_key_of(&location, sizeof(location), map_key(caller, arc.callee));

	if (!map_get(&graphing->by_location, hash)) {
		map_put(&graphing->by_location, hash,
			(uint32_t)(first_arc_row(graphing) + graphing->arcs->all.count));
		vector_push(&graphing->arcs->all, arc);
		vector_grow(&graphing->nesting,
			    first_arc_row(graphing) + graphing->arcs->all.count);
	}
	map_put(&graphing->by_caller_and_key, map_key(caller, key),
		map_get(&graphing->by_location, hash));
	return map_get(&graphing->by_location, hash);
}

static uint32_t row_of(struct graphing *graphing, uint32_t caller, uint32_t key)
{
	struct memo *memo = &graphing->memos[key];

	if (unlikely(!memo->row || memo->caller != caller))
		*memo = (struct memo){
			caller, map_get(&graphing->by_caller_and_key, map_key(caller, key)) ?:
					find_row(graphing, caller, key)
		};
	return memo->row;
}

/*
 * The time is that of the path's last node. The enclosing node of its function has counted it too.
 */
static void add_time(struct metrics *rows, const struct open_node *path,
		     const struct open_node *node, uint64_t time)
{
	const struct open_node *outer = &path[node->outer];

	metrics_add(rows, METRIC_OF_CALLEE, FIGURE_SELF, node->row, time);
	metrics_add(rows, METRIC_OF_CALLER, FIGURE_SELF, node->row, time);
	metrics_add(rows, METRIC_OF_CHAIN, FIGURE_SELF, node->chain, time);
	if (!node->outer)
		return;
	metrics_add(rows, METRIC_OF_CALLEE, FIGURE_SELF, outer->row, -time);
	metrics_add(rows, METRIC_OF_CALLER, FIGURE_SELF, outer[1].row, -time);
	metrics_add(rows, METRIC_OF_CHAIN, FIGURE_SELF, outer->chain, -time);
}

static bool project_arcs(void *context, const struct tree *tree, struct metrics *rows)
{
	struct graphing *graphing = context;
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, tree->nodes.count);
	AUTO_FREE struct open_node *path = NEW_ARRAY(struct open_node, tree->nodes.count);
	struct open_node *top = path;

	images[0] = NO_IMAGE;
	for (struct tree_step step = { 0 }; tree_walk(tree, &step);) {
		if (step.is_leaving) {
			graphing->innermost[top->function] = top->outer;
			graphing->nesting.items[top--->row]--;
			continue;
		}

		const uint32_t row =
			row_of(graphing, top->function, tree->nodes.items[step.node].key);
		struct arc *arc = &graphing->arcs->all.items[row - first_arc_row(graphing)];
		const uint32_t function = arc->callee;
		const uint64_t time = total_of(&tree->metrics, step.node);
		const uint64_t calls = calls_of(&tree->metrics, step.node);

		top[1] = (struct open_node){ function, row,
					     function == top->function ? top->chain : row,
					     graphing->innermost[function] };
		graphing->innermost[function] = (uint32_t)(++top - path);
		arc->is_sampled &= tree->nodes.items[step.node].kinds == CALLS_SAMPLED;
		images[step.node] = row;
		add_time(rows, path, top, time);
		metrics_add(rows, METRIC_RECURSIVE_CALLS, FIGURE_SELF, row, top->outer ? calls : 0);
		metrics_add(rows, METRIC_RECURSIVE_CALLS, FIGURE_TOTAL, row,
			    graphing->nesting.items[row] ? calls : 0);
		metrics_add(rows, METRIC_TIME, FIGURE_TOTAL, row,
			    graphing->nesting.items[row]++ ? 0 : time);
	}
	metrics_add_figures(rows, &tree->metrics, images, FIGURE_SELF);
	return true;
}

static bool measure_run(void *context, const struct run *run, struct metrics *rows)
{
	struct graphing *graphing = context;
	size_t row = first_arc_row(graphing);

	profile_project(graphing->profile, run, project_arcs, context, rows);
	vector_each(arc, &graphing->arcs->all) {
		metrics_add(rows, METRIC_CALLS, FIGURE_SELF, arc->callee, calls_of(rows, row));
		metrics_add(rows, METRIC_TIME, FIGURE_SELF, arc->callee, self_of(rows, row));
		metrics_add(rows, METRIC_TIME, FIGURE_TOTAL, arc->callee,
			    metrics_get(rows, METRIC_OF_CALLEE, FIGURE_SELF, row++));
	}
	return true;
}

static struct arc_figures figures_of(const struct metrics *rows, size_t row)
{
	return (struct arc_figures){
		.calls = calls_of(rows, row),
		.within_callee = metrics_get(rows, METRIC_RECURSIVE_CALLS, FIGURE_SELF, row),
		.within_arc = metrics_get(rows, METRIC_RECURSIVE_CALLS, FIGURE_TOTAL, row),
		.samples = metrics_get(rows, METRIC_SAMPLES, FIGURE_SELF, row),
		.total = total_of(rows, row),
		.self = self_of(rows, row),
		.of_callee = metrics_get(rows, METRIC_OF_CALLEE, FIGURE_SELF, row),
		.of_caller = metrics_get(rows, METRIC_OF_CALLER, FIGURE_SELF, row),
		.of_chain = metrics_get(rows, METRIC_OF_CHAIN, FIGURE_SELF, row)
	};
}

bool arcs_init(struct arcs *arcs, const struct runs *runs, location_finder *find_location,
	       void *context)
{
	const size_t functions = runs->all.names.functions.count;
	AUTO_PROFILE *profile =
		profile_create(runs, &(struct profile_request){ .samples.with_counts = true,
								.by_site = find_location });
	AUTO_FREE struct memo *memos =
		NEW_ARRAY(struct memo, runs->all.trace->sites.count + functions);
	AUTO_FREE uint32_t *innermost = NEW_ARRAY(uint32_t, functions);
	struct graphing graphing = {
		arcs, &runs->all, profile, find_location, context, memos, .innermost = innermost
	};

	*arcs = (struct arcs){ 0 };
	if (profile)
		take_medians(&arcs->functions, runs, measure_run, &graphing);
	for (size_t i = 0; i < arcs->all.count; i++)
		arcs->all.items[i].figures = figures_of(&arcs->functions, functions + i);
	metrics_truncate(&arcs->functions, functions);
	map_deinit(&graphing.by_caller_and_key);
	map_deinit(&graphing.by_location);
	vector_deinit(&graphing.nesting);
	return profile;
}

void arcs_deinit(struct arcs *arcs)
{
	vector_deinit(&arcs->all);
	metrics_deinit(&arcs->functions);
}
