#include "analysis/profile/paths.h"

#include <sys/param.h>

#include "analysis/profile/merged_tree.h"
#include "analysis/profile/reversed_tree.h"
#include "base/error.h"

/* Besides a row for each shown node, a run is measured in these. A row for each origin follows. */
enum {
	ROW_WHOLE,
	ROW_BASE,
	ROW_ORIGINS
};

struct derivation {
	struct paths *paths;
	const struct paths_request *request;
	uint32_t depth;
	node_list origins; /* nodes of the whole tree, ascending */
};

static bool derives(const struct paths_request *request)
{
	return request->roots || request->merges_recursion || request->reverses;
}

/* With a shape, a reversed tree is explored as far as that one was, and cannot fail. */
static bool derive(struct tree *tree, const struct tree *whole, const struct derivation *derivation,
		   const struct tree *shape, node_list *origins, node_list *unexplored)
{
	const struct paths *paths = derivation->paths;
	const struct paths_request *request = derivation->request;
	/* A median can be twice the mean. */
	const double least =
		request->least_share * (double)paths->base_time / (paths->runs.count > 1 ? 2 : 1);
	const struct reversal reversal = { request->roots,
					   paths->hub_ranks,
					   derivation->depth,
					   request->max_nodes,
					   (uint64_t)MIN(least, (double)INT64_MAX),
					   shape };
	AUTO_TREE under = { 0 };

	if (request->reverses)
		return tree_init_reversed(tree, whole, &reversal, unexplored);
	if (request->roots)
		tree_init_under(request->merges_recursion ? &under : tree, whole, request->roots,
				request->merges_recursion ? DEPTH_UNLIMITED : derivation->depth,
				origins);
	if (request->merges_recursion)
		free(tree_init_merged(tree, request->roots ? &under : whole, paths->hub_ranks,
				      derivation->depth));
	return true;
}

/* The time in the base functions, with nested calls counted once. */
static uint64_t find_base_time(const struct tree *tree, const bool *base, bool *is_called)
{
	AUTO_FREE bool *is_within = NEW_ARRAY(bool, base ? tree->nodes.count : 0);
	uint64_t time = base ? 0 : total_of(&tree->metrics, 0);

	for (size_t i = 1; base && i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];

		is_within[i] = is_within[node->parent] || base[node->function];
		*is_called |= is_within[i];
		time += is_within[i] && !is_within[node->parent] ? total_of(&tree->metrics, i) : 0;
	}
	return time;
}

/* Adds the rows that follow the shown nodes. */
static void measure_whole(const struct derivation *derivation, const struct tree *tree,
			  struct metrics *rows)
{
	struct paths *paths = derivation->paths;
	const size_t first = paths->shown->nodes.count;
	AUTO_FREE uint32_t *nodes =
		derivation->origins.count ? tree_match(tree, paths->whole, NULL) : NULL;

	metrics_add_row(rows, first + ROW_WHOLE, &tree->metrics, 0);
	metrics_add(rows, METRIC_TIME, FIGURE_TOTAL, first + ROW_BASE,
		    find_base_time(tree, derivation->request->base, &paths->has_base));
	for (size_t i = 0; nodes && i < derivation->origins.count; i++)
		metrics_add_row(rows, first + ROW_ORIGINS + i, &tree->metrics,
				nodes[derivation->origins.items[i]]);
}

/* One run's tree is derived in the same way as that of all, and is matched to it path by path. */
static bool project_paths(void *context, const struct tree *whole, struct metrics *rows)
{
	const struct derivation *derivation = context;
	const struct tree *shown = derivation->paths->shown, *tree = whole;
	AUTO_FREE node_list unused = { 0 };
	AUTO_TREE derived = { 0 };

	if (derives(derivation->request)) {
		derive(&derived, whole, derivation, shown, &unused, &unused);
		tree = &derived;
	}

	AUTO_FREE uint32_t *images = tree_match(shown, tree, NULL);

	metrics_add_figures(rows, &tree->metrics, images, FIGURE_SELF);
	metrics_add_figures(rows, &tree->metrics, images, FIGURE_TOTAL);
	measure_whole(derivation, whole, rows);
	return true;
}

static bool measure_run(void *context, const struct run *run, struct metrics *rows)
{
	const struct derivation *derivation = context;

	return profile_project(derivation->paths->profile, run, project_paths, context, rows) ||
	       fail("%s has too many distinct call paths to find their errors",
		    run->selection.trace->path);
}

static int costliest_first(const void *left, const void *right)
{
	const struct origin *a = left, *b = right;

	return COMPARE(b->total, a->total) ?: COMPARE(a->node, b->node);
}

static bool measure(struct derivation *derivation)
{
	struct paths *paths = derivation->paths;
	struct metrics *shown = &paths->shown->metrics;
	const size_t first = paths->shown->nodes.count;
	AUTO_METRICS extra = { 0 };
	struct metrics *rows = paths->runs.count > 1 ? shown : &extra;

	if (paths->runs.count > 1)
		metrics_deinit(shown);
	else
		measure_whole(derivation, paths->whole, rows);
	if ((paths->runs.count > 1 &&
	     !take_medians(shown, &paths->runs, measure_run, derivation)) ||
	    (derivation->request->with_errors &&
	     !find_errors(shown, &paths->runs, measure_run, derivation)))
		return false;
	paths->base_time = total_of(rows, first + ROW_BASE);
	metrics_add_row(&paths->of_whole, 0, rows, first + ROW_WHOLE);
	for (size_t i = 0; i < derivation->origins.count; i++)
		vector_push(&paths->origins,
			    (struct origin){ derivation->origins.items[i],
					     calls_of(rows, first + ROW_ORIGINS + i),
					     total_of(rows, first + ROW_ORIGINS + i) });
	vector_sort(&paths->origins, costliest_first);
	metrics_truncate(shown, first);
	return true;
}

static bool derive_shown(struct derivation *derivation, size_t functions)
{
	struct paths *paths = derivation->paths;

	if (derivation->request->merges_recursion)
		paths->hub_ranks = rank_hubs(paths->whole, functions);
	paths->base_time =
		find_base_time(paths->whole, derivation->request->base, &paths->has_base);
	paths->shown = &paths->derived;
	return derive(&paths->derived, paths->whole, derivation, NULL, &derivation->origins,
		      &paths->unexplored);
}

bool paths_init(struct paths *paths, const struct selection *selection,
		const struct paths_request *request)
{
	const struct profile_request wanted = { request->with_waits,
						.samples.with_faults = request->with_faults,
						.needs_whole = true };
	struct derivation derivation = { paths, request, .depth = selection->depth };

	*paths = (struct paths){ 0 };
	runs_init(&paths->runs, selection);
	/* The depth of a derived tree counts from its own root. */
	if (derives(request))
		paths->runs.all.depth = DEPTH_UNLIMITED;
	paths->profile = profile_create(&paths->runs, &wanted);
	if (!paths->profile)
		return false;
	paths->whole = paths->shown = profile_whole(paths->profile);

	const bool fits = (!derives(request) ||
			   derive_shown(&derivation, selection->names.functions.count)) &&
			  measure(&derivation);

	vector_deinit(&derivation.origins);
	return fits;
}

bool paths_init_from(struct paths *paths, const struct paths *other,
		     const struct paths_request *request)
{
	*paths = (struct paths){ .whole = other->shown };
	return derive_shown(&(struct derivation){ paths, request, .depth = DEPTH_UNLIMITED },
			    other->runs.all.names.functions.count);
}

void paths_deinit(struct paths *paths)
{
	profile_destroy(paths->profile);
	runs_deinit(&paths->runs);
	tree_deinit(&paths->derived);
	vector_deinit(&paths->unexplored);
	vector_deinit(&paths->origins);
	metrics_deinit(&paths->of_whole);
	free(paths->hub_ranks);
}

uint64_t paths_least_cut(const struct paths *paths)
{
	uint64_t cut = 0;

	vector_each(node, &paths->unexplored)
		cut = MAX(cut, total_of(&paths->shown->metrics, *node) + 1);
	return cut;
}
