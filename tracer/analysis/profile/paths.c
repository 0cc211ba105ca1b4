#include "analysis/profile/paths.h"

#include <sys/param.h>

#include "analysis/profile/faults.h"
#include "analysis/profile/merged_tree.h"
#include "analysis/profile/tree_samples.h"
#include "analysis/read/runs.h"
#include "analysis/statistics/medians.h"

static uint64_t value_of(const struct tree *tree, uint32_t number, enum figure figure)
{
	const struct node *node = &tree->nodes.items[number];
	struct waited waited =
		number < tree->waits.count ? tree->waits.items[number] : (struct waited){ 0 };

	switch (figure) {
	case FIGURE_CALLS:
		return node->calls;
	case FIGURE_TOTAL:
		return node->total;
	case FIGURE_SELF:
		return node->self;
	case FIGURE_ON_CPU:
		return node->total - MIN(node->total, waited.blocked + waited.preempted);
	case FIGURE_BLOCKED:
		return waited.blocked;
	case FIGURE_PREEMPTED:
		return waited.preempted;
	case FIGURE_TOTAL_FAULTS:
		return tree->faults.count ? tree->faults.items[number].total : 0;
	case FIGURE_SELF_FAULTS:
		return tree->faults.count ? tree->faults.items[number].self : 0;
	default:
		return tree->recursions.count ? tree->recursions.items[number].calls : 0;
	}
}

/* Nested calls count once. */
static void find_base(struct paths *paths, const bool *base)
{
	const struct tree *tree = &paths->whole;
	AUTO_FREE bool *within = NEW_ARRAY(bool, tree->nodes.count);

	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];

		within[i] = within[node->parent] || base[node->function];
		paths->has_base |= within[i];
		if (within[i] && !within[node->parent])
			paths->base_time += node->total;
	}
}

/* What to make the paths of. */
struct job {
	const struct selection *selection;
	const struct paths_request *request;
	struct paths *model; /* if not NULL, it splits, merges and explores as this one did */
	size_t runs; /* in the selection */
	size_t parts; /* how many such selections make up the model's */
};

static const uint8_t *hub_ranks_for(struct paths *paths, const struct job *job)
{
	if (job->request->merges_recursion && !job->model)
		paths->hub_ranks = rank_hubs(&paths->whole, job->selection->names.functions.count);
	return (job->model ?: paths)->hub_ranks;
}

static bool reverse(struct paths *paths, const struct job *job)
{
	const struct paths_request *request = job->request;
	/* A median can be twice the mean. */
	double least = request->least_share * (double)paths->base_time / (job->runs > 1 ? 2 : 1);
	struct reversal reversal = { .wanted = request->roots,
				     .hub_ranks = hub_ranks_for(paths, job),
				     .depth = job->selection->depth,
				     .most_nodes = request->most_nodes,
				     .least_total = (uint64_t)MIN(least, (double)INT64_MAX),
				     .shape = job->model ? job->model->shown : NULL };

	return tree_init_reversed(&paths->derived, &paths->whole, &reversal, &paths->unexplored);
}

static void merge(struct paths *paths, const struct job *job)
{
	CLEANUP(tree_deinit) struct tree under = { 0 };

	if (job->request->roots)
		tree_init_under(&under, &paths->whole, job->request->roots, DEPTH_UNLIMITED,
				&paths->origins);
	free(tree_init_merged(&paths->derived, job->request->roots ? &under : &paths->whole,
			      hub_ranks_for(paths, job), job->selection->depth));
}

/* One run has too few samples for most paths, so each is split as all runs together are. */
static void add_samples(struct paths *paths, const struct selection *reach, const struct job *job)
{
	struct paths *model = job->model ?: paths;

	if (!job->model)
		tree_gather_samples(&paths->shares, &paths->whole, reach);
	tree_add_samples(&paths->whole, &model->shares, &model->whole, job->parts);
}

/* Over all the selection's threads. */
static bool init_sums(struct paths *paths, const struct job *job)
{
	const struct paths_request *request = job->request;
	bool derives = request->roots || request->merges_recursion || request->reverses;
	struct selection reach = *job->selection;

	*paths = (struct paths){ .shown = derives ? &paths->derived : &paths->whole, .runs = 1 };
	if (derives)
		reach.depth = DEPTH_UNLIMITED;
	if (!tree_init(&paths->whole, &reach))
		return false;
	if (request->with_samples)
		add_samples(paths, &reach, job);
	if (request->with_faults)
		tree_add_faults(&paths->whole, &reach, request->with_samples);
	if (request->base)
		find_base(paths, request->base);
	else
		paths->base_time = paths->whole.nodes.items[0].total;
	if (request->reverses)
		return reverse(paths, job);
	if (request->merges_recursion)
		merge(paths, job);
	else if (request->roots)
		tree_init_under(&paths->derived, &paths->whole, request->roots,
				job->selection->depth, &paths->origins);
	return true;
}

static void add_run(struct medians *medians, const struct tree *tree, const struct tree *run)
{
	AUTO_FREE uint32_t *images = tree_match(tree, run);

	for (uint32_t i = 0; i < run->nodes.count; i++)
		for (int figure = 0; images[i] != NO_NODE && figure < FIGURES; figure++)
			medians_add(medians, (size_t)images[i] * FIGURES + figure,
				    value_of(run, i, figure));
}

/* Replaces the tree's sums. The caller frees the result. */
static struct path_figures *take_medians(struct tree *tree, struct medians *medians)
{
	struct path_figures *figures = NEW_ARRAY(struct path_figures, tree->nodes.count);

	for (size_t i = 0; i < tree->nodes.count; i++) {
		struct node *node = &tree->nodes.items[i];

		for (int figure = 0; figure < FIGURES; figure++)
			figures[i].of[figure] = medians_get(medians, i * FIGURES + figure);
		node->calls = figures[i].of[FIGURE_CALLS].median;
		node->total = figures[i].of[FIGURE_TOTAL].median;
		node->self = figures[i].of[FIGURE_SELF].median;
		if (tree->faults.count)
			tree->faults.items[i] =
				(struct faults){ figures[i].of[FIGURE_TOTAL_FAULTS].median,
						 figures[i].of[FIGURE_SELF_FAULTS].median };
	}
	return figures;
}

static bool init_medians(struct paths *paths, struct job job)
{
	const struct selection *selection = job.selection;
	AUTO_RUNS runs;

	runs_init(&runs, selection);
	job.runs = runs.count;
	job.parts = 1;
	if (!init_sums(paths, &job))
		return false;
	if (runs.count == 1)
		return true;

	AUTO_FREE uint64_t *base_times = NEW_ARRAY(uint64_t, runs.count);
	AUTO_MEDIANS whole = { .runs = runs.count };
	AUTO_MEDIANS derived = { .runs = runs.count };

	for (size_t i = 0; i < runs.count; i++) {
		struct selection part = selection_of_run(selection, &runs, i);
		CLEANUP(paths_deinit) struct paths run;

		if (!init_sums(&run, &(struct job){ &part, job.request, job.model ?: paths, 1,
						    runs.count }))
			return false;
		base_times[i] = run.base_time;
		add_run(&whole, &paths->whole, &run.whole);
		if (paths->shown == &paths->derived)
			add_run(&derived, &paths->derived, &run.derived);
	}
	paths->runs = runs.count;
	paths->base_time = median_of(base_times, runs.count);
	paths->figures = take_medians(&paths->whole, &whole);
	paths->total_spread = paths->figures->of[FIGURE_TOTAL].spread;
	if (paths->shown == &paths->derived) {
		free(paths->figures);
		paths->figures = take_medians(&paths->derived, &derived);
	}
	return true;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static bool find_errors(struct paths *paths, const struct selection *selection,
			const struct paths_request *request)
{
	struct selection cheaper = *selection;
	CLEANUP(paths_deinit) struct paths other;

	cheaper.clock.hook_share = 1 - calibration_error(selection->trace);
	if (!init_medians(&other, (struct job){ &cheaper, request, .model = paths }))
		return false;

	AUTO_FREE uint32_t *images = tree_match(paths->shown, other.shown);

	paths->errors = NEW_ARRAY(struct path_error, paths->shown->nodes.count);
	for (size_t i = 0; i < other.shown->nodes.count; i++) {
		if (images[i] == NO_NODE)
			continue;

		const struct node *a = &paths->shown->nodes.items[images[i]];
		const struct node *b = &other.shown->nodes.items[i];

		paths->errors[images[i]] = (struct path_error){ distance(a->total, b->total),
								distance(a->self, b->self) };
	}
	return true;
}

bool paths_init(struct paths *paths, const struct selection *selection,
		const struct paths_request *request)
{
	return init_medians(paths, (struct job){ selection, .request = request }) &&
	       (!selection->clock.compensates || !calibration_error(selection->trace) ||
		find_errors(paths, selection, request));
}

void paths_deinit(struct paths *paths)
{
	tree_deinit(&paths->whole);
	tree_deinit(&paths->derived);
	vector_deinit(&paths->unexplored);
	vector_deinit(&paths->origins);
	free(paths->figures);
	free(paths->errors);
	free(paths->hub_ranks);
	shares_deinit(&paths->shares);
}

struct typical paths_figure(const struct paths *paths, uint32_t node, enum figure figure)
{
	return paths->figures ? paths->figures[node].of[figure] :
				(struct typical){ value_of(paths->shown, node, figure), 0 };
}

uint64_t paths_least_cut(const struct paths *paths)
{
	uint64_t cut = 0;

	vector_each(node, &paths->unexplored)
		cut = MAX(cut, paths->shown->nodes.items[*node].total + 1);
	return cut;
}
