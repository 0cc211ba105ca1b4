#include "analysis/diff/diff_series.h"

#include "analysis/profile/profile.h"
#include "analysis/read/gaps.h"
#include "base/text.h"
#include "base/units.h"

/* Compression lets a tiny file hold a vast tree. These keep a comparison within about 2 GB. */
#define MAX_COMPARED_NODES 2000000
#define MAX_CELLS 30000000

struct projecting {
	struct series *series;
	const struct function_identity *identities; /* by function */
};

const char *measure_name(enum measure measure)
{
	static const char *const names[] = { "total", "self", "calls" };

	return names[measure];
}

static bool project_nodes(void *context, const struct tree *tree, struct metrics *rows)
{
	const struct projecting *projecting = context;
	struct tree *merged = &projecting->series->tree;
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, tree->nodes.count);

	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];
		const struct function_identity *identity = &projecting->identities[node->function];
		const uint32_t caller = images[node->parent] & ~IMAGE_FOLDED;

		if ((!node->function && !projecting->series->by_path) ||
		    (identity->number == merged->nodes.items[caller].key &&
		     (identity->is_piece || node->kinds == CALLS_SAMPLED)))
			images[i] = caller | IMAGE_FOLDED;
		else
			images[i] = tree_child(merged, projecting->series->by_path ? caller : 0,
					       identity->number);
	}
	images[0] = NO_IMAGE;
	tree_project(tree, images, merged->nodes.count, rows);
	return merged->nodes.count <= MAX_COMPARED_NODES;
}

static bool project_levelled(void *context, const struct tree *tree, struct metrics *rows)
{
	const struct series *series = ((const struct projecting *)context)->series;
	const struct selection *selection = &series->latest;
	const struct levelling levelling = {
		&series->steps, &selection->names,
		selection->names.by_site[selection->trace->counts_site], !series->lacks_samples
	};
	AUTO_TREE levelled;

	tree_init_levelled(&levelled, tree, &levelling);
	return project_nodes(context, &levelled, rows);
}

/* Fills row 0, and frees the columns that no comparison reads. */
static void sum_up(struct metrics *rows)
{
	for (int metric = 0; metric < METRICS; metric++) {
		metric_column *columns = rows->columns[metric];
		uint64_t sum = 0;

		vector_each(self, &columns[FIGURE_SELF])
			sum += *self;
		metrics_add(rows, metric, FIGURE_SELF, 0, sum);
		metrics_add(rows, metric, FIGURE_TOTAL, 0, sum);
		if (metric != METRIC_TIME && metric != METRIC_PREEMPTED && metric != METRIC_CALLS) {
			vector_deinit(&columns[FIGURE_SELF]);
			vector_deinit(&columns[FIGURE_TOTAL]);
		}
	}
}

/* Each run is split by its own samples, so that the runs show how much those vary. */
static bool add_run(struct series *series, struct selection selection,
		    const struct function_identity *identities)
{
	AUTO_RUNS one;

	runs_init_joined(&one, &selection);

	AUTO_PROFILE *profile =
		profile_create(&one, &(struct profile_request){ .with_waits = true });

	if (!profile)
		return false;
	vector_grow(&series->runs, series->runs.count + 1);
	profile_project(profile, &(struct run){ .selection = selection },
			series->steps.count ? project_levelled : project_nodes,
			&(struct projecting){ series, identities }, &vector_last(&series->runs));
	sum_up(&vector_last(&series->runs));
	series->cells += series->tree.nodes.count;
	return (series->tree.nodes.count <= MAX_COMPARED_NODES && series->cells <= MAX_CELLS) ||
	       fail("%s %s in %s run%s are too many to compare; choose fewer with --depth or --filter",
		    count_text(series->tree.nodes.count - 1).text,
		    series->by_path ? "call paths" : "functions",
		    count_text(series->runs.count).text, plural(series->runs.count));
}

bool series_add(struct series *series, struct selection *selection)
{
	selection_deinit(&series->latest);
	series->latest = *selection;
	*selection = (struct selection){ 0 };
	if (!series->tree.nodes.count)
		tree_init(&series->tree);

	const struct selection *whole = &series->latest;
	AUTO_FREE struct function_identity *functions =
		identify_functions(&series->identities, whole->trace, &whole->names);
	AUTO_RUNS runs;

	note_steps(&series->steps, &whole->names);
	runs_init(&runs, whole);
	for (size_t i = 0; i < runs.count; i++)
		if (!add_run(series, runs_select(&runs, i), functions))
			return false;

	const struct overhead overhead = overhead_of(whole);

	overhead_add(&series->overhead, &overhead);
	series->has_gaps |= !whole->trace->complete || total_lost(whole->trace->end) ||
			    whole->trace->run->snapshot.overwritten;

	const struct trace_gap *cut = gap_that_cut(whole->trace);

	if (cut)
		series->cut = gap_phrase(cut->cause);
	return true;
}

void series_deinit(struct series *series)
{
	identities_deinit(&series->identities);
	map_deinit(&series->steps);
	tree_deinit(&series->tree);
	vector_each(run, &series->runs)
		metrics_deinit(run);
	vector_deinit(&series->runs);
	selection_deinit(&series->latest);
}

uint64_t series_amount(const struct metrics *run, uint32_t node, enum measure measure, bool calm)
{
	const int figure = measure == MEASURE_TOTAL ? FIGURE_TOTAL : FIGURE_SELF;

	if (measure == MEASURE_CALLS)
		return calls_of(run, node);
	return metrics_get(run, METRIC_TIME, figure, node) -
	       (calm ? metrics_get(run, METRIC_PREEMPTED, figure, node) : 0);
}

double series_preempted_share(const struct series *series)
{
	double preempted = 0, time = 0;

	vector_each(run, &series->runs) {
		preempted += (double)metrics_get(run, METRIC_PREEMPTED, FIGURE_TOTAL, 0);
		time += (double)total_of(run, 0);
	}
	return time > 0 ? preempted / time : 0;
}
