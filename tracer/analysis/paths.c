#include "analysis/paths.h"

#include <sys/param.h>

#include "analysis/runs.h"

/* One path in one run. Most paths of a large tree are missing from some runs. */
struct sample {
	uint64_t values[FIGURES];
	uint32_t earlier; /* the same path's, or 0 */
};

struct samples {
	VECTOR(struct sample) all; /* 0 is blank */
	uint32_t *latest; /* by node */
};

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
	default:
		return waited.preempted;
	}
}

/* Nested calls count once. */
static void find_base(struct paths *paths, const bool *base)
{
	const struct tree *tree = &paths->whole;
	AUTO_FREE bool *within = NEW_ARRAY(bool, tree->nodes.count);

	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];

		within[i] = within[node->parent] || base[node->routine];
		paths->has_base |= within[i];
		if (within[i] && !within[node->parent])
			paths->base_time += node->total;
	}
}

/* Over all the selection's threads. */
static bool init_sums(struct paths *paths, const struct selection *selection,
		      const struct paths_request *request)
{
	struct selection reach = *selection;

	*paths = (struct paths){ .shown = request->roots ? &paths->under : &paths->whole,
				 .runs = 1 };
	if (request->roots)
		reach.depth = DEPTH_UNLIMITED;
	if (!tree_init(&paths->whole, &reach))
		return false;
	if (request->roots)
		tree_init_under(&paths->under, &paths->whole, request->roots, selection->depth,
				&paths->origins);
	if (request->base)
		find_base(paths, request->base);
	else
		paths->base_time = paths->whole.nodes.items[0].total;
	return true;
}

static void add_samples(struct samples *samples, const struct tree *tree, const struct tree *run)
{
	AUTO_FREE uint32_t *images = tree_match(tree, run);

	samples->latest = samples->latest ?: NEW_ARRAY(uint32_t, tree->nodes.count);
	vector_cover(&samples->all, 1);
	for (uint32_t i = 0; i < run->nodes.count; i++) {
		if (images[i] == NO_NODE)
			continue;

		struct sample sample = { .earlier = samples->latest[images[i]] };

		for (int figure = 0; figure < FIGURES; figure++)
			sample.values[figure] = value_of(run, i, figure);
		vector_push(&samples->all, sample);
		samples->latest[images[i]] = (uint32_t)samples->all.count - 1;
	}
}

static void samples_deinit(struct samples *samples)
{
	vector_deinit(&samples->all);
	free(samples->latest);
}

/* The values are room for one for each run. */
static struct typical summarise(const struct samples *samples, uint32_t node, enum figure figure,
				uint64_t *values, size_t runs)
{
	size_t count = 0;

	for (uint32_t at = samples->latest[node]; at; at = samples->all.items[at].earlier)
		if (samples->all.items[at].values[figure])
			values[count++] = samples->all.items[at].values[figure];
	if (2 * count < runs)
		return (struct typical){ 0 };
	memset(values + count, 0, (runs - count) * sizeof(*values));
	return typical_of(values, runs);
}

/* Replaces the tree's sums. The caller frees the result. */
static struct path_figures *take_medians(struct tree *tree, const struct samples *samples,
					 size_t runs)
{
	struct path_figures *figures = NEW_ARRAY(struct path_figures, tree->nodes.count);
	AUTO_FREE uint64_t *values = NEW_ARRAY(uint64_t, runs);

	for (uint32_t i = 0; samples->latest && i < tree->nodes.count; i++) {
		struct node *node = &tree->nodes.items[i];

		for (int figure = 0; figure < FIGURES; figure++)
			figures[i].of[figure] = summarise(samples, i, figure, values, runs);
		node->calls = figures[i].of[FIGURE_CALLS].median;
		node->total = figures[i].of[FIGURE_TOTAL].median;
		node->self = figures[i].of[FIGURE_SELF].median;
	}
	return figures;
}

static bool init_medians(struct paths *paths, const struct selection *selection,
			 const struct paths_request *request)
{
	CLEANUP(samples_deinit) struct samples whole = { 0 };
	CLEANUP(samples_deinit) struct samples under = { 0 };
	AUTO_RUNS runs;

	runs_init(&runs, selection);
	if (!init_sums(paths, selection, request))
		return false;
	if (runs.count == 1)
		return true;

	AUTO_FREE uint64_t *base_times = NEW_ARRAY(uint64_t, runs.count);

	for (size_t i = 0; i < runs.count; i++) {
		struct selection part = selection_of_run(selection, &runs, i);
		CLEANUP(paths_deinit) struct paths run;

		if (!init_sums(&run, &part, request))
			return false;
		base_times[i] = run.base_time;
		add_samples(&whole, &paths->whole, &run.whole);
		if (request->roots)
			add_samples(&under, &paths->under, &run.under);
	}
	paths->runs = runs.count;
	paths->base_time = median_of(base_times, runs.count);
	paths->figures = take_medians(&paths->whole, &whole, runs.count);
	paths->total_spread = paths->figures->of[FIGURE_TOTAL].spread;
	if (request->roots) {
		free(paths->figures);
		paths->figures = take_medians(&paths->under, &under, runs.count);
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
	if (!init_medians(&other, &cheaper, request))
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
	return init_medians(paths, selection, request) &&
	       (!selection->clock.compensates || !calibration_error(selection->trace) ||
		find_errors(paths, selection, request));
}

void paths_deinit(struct paths *paths)
{
	tree_deinit(&paths->whole);
	tree_deinit(&paths->under);
	vector_deinit(&paths->origins);
	free(paths->figures);
	free(paths->errors);
}

struct typical paths_figure(const struct paths *paths, uint32_t node, enum figure figure)
{
	return paths->figures ? paths->figures[node].of[figure] :
				(struct typical){ value_of(paths->shown, node, figure), 0 };
}
