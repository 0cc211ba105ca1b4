#include "analysis/profile/summary.h"

#include <sys/param.h>

#include "analysis/profile/medians.h"
#include "analysis/profile/profile.h"
#include "analysis/read/whole_calls.h"

struct flattening {
	struct summary *summary;
	const struct summary_request *request;
	size_t rows;
	uint32_t *rows_by_key; /* of the tree */
	uint32_t *rows_by_site;
	struct profile *profile; /* NULL if read_call_times has all that is asked for */
	const struct runs *threads; /* if the rows are tasks */
	struct call_time_table *call_times; /* NULL if they are not wanted, or have been read */
	bool is_finding_errors; /* so the figures are not those that are shown */
};

static void choose_rows(struct flattening *flattening, const struct selection *selection)
{
	const struct summary_request *request = flattening->request;
	const size_t functions = selection->names.functions.count;
	const size_t lines = request->lines ? request->lines->all.count : 0;
	uint32_t *by_key = NEW_ARRAY(uint32_t, functions + lines);

	for (uint32_t i = 0; i < functions; i++)
		by_key[i] = request->grouping ? request->grouping->by_function[i] :
			    request->lines    ? NO_IMAGE :
			    request->tasks    ? !!i :
						i;
	for (uint32_t i = 0; i < lines; i++)
		by_key[functions + i] = i + 1;
	flattening->rows_by_key = by_key;
	flattening->rows = request->grouping ? request->grouping->groups.count :
			   request->lines    ? lines + 1 :
			   request->tasks    ? 2 :
					       functions;
	flattening->rows_by_site = NEW_ARRAY(uint32_t, selection->trace->sites.count);
	for (size_t site = 1; site < selection->trace->sites.count; site++)
		flattening->rows_by_site[site] = by_key[selection->names.by_site[site]];
}

static uint64_t sampled_outside_calls(const struct tree *tree)
{
	const struct node *nodes = tree->nodes.items;
	uint64_t sum = 0;

	for (uint32_t top = nodes->last_child; top; top = nodes[top].earlier_sibling)
		sum += metrics_get(&tree->metrics, METRIC_SAMPLED_TIME,
				   nodes[top].kinds == CALLS_SAMPLED ? FIGURE_TOTAL : FIGURE_SELF,
				   top);
	return sum;
}

/* Gives row 0 what read_call_times would. */
static void add_whole(const struct tree *tree, struct metrics *rows)
{
	for (int metric = 0; metric < METRICS; metric++) {
		const metric_column *selves = &tree->metrics.columns[metric][FIGURE_SELF];
		uint64_t sum = 0;

		for (size_t i = 0; i < selves->count; i++)
			sum += selves->items[i];
		if (metric == METRIC_SAMPLED_TIME)
			sum = sampled_outside_calls(tree);
		metrics_add(rows, metric, FIGURE_SELF, 0, sum);
		if (metric_kinds[metric].has_total)
			metrics_add(rows, metric, FIGURE_TOTAL, 0,
				    sum + tree->between_calls[metric]);
	}
}

static bool flatten(void *context, const struct tree *tree, struct metrics *rows)
{
	const struct flattening *flattening = context;
	AUTO_FREE uint32_t *images = tree_images_by_key(tree, flattening->rows_by_key);

	tree_project(tree, images, flattening->rows, rows);
	add_whole(tree, rows);
	return true;
}

struct coroutine_sums {
	struct metrics *rows;
	struct call_time_table *call_times; /* or NULL */
};

static void add_coroutine(void *context, const struct call_place *place, const struct call *call)
{
	const struct coroutine_sums *sums = context;

	metrics_add(sums->rows, METRIC_TIME, FIGURE_TOTAL, call->function, call->total);
	metrics_add(sums->rows, METRIC_TIME, FIGURE_SELF, call->function, call->self);
	metrics_add(sums->rows, METRIC_TIME, FIGURE_SELF, 0, call->self);
	metrics_add(sums->rows, METRIC_CALLS, FIGURE_SELF, call->function, 1);
	metrics_add(sums->rows, METRIC_CALLS, FIGURE_SELF, 0, 1);
	if (sums->call_times)
		call_time_table_add(sums->call_times, call->function, call->total, call->self);
}

static bool measure_run(void *context, const struct run *run, struct metrics *rows)
{
	const struct flattening *flattening = context;
	const struct selection *selection = &run->selection;
	struct summary *summary = flattening->summary;

	if (flattening->profile)
		profile_project(flattening->profile, run, flatten, context, rows);
	if (flattening->request->values)
		value_table_read(flattening->request->values, selection, flattening->call_times,
				 rows);
	else if (flattening->request->of_coroutines)
		visit_coroutines(selection, add_coroutine,
				 &(struct coroutine_sums){ rows, flattening->call_times });
	else if (selection->trace->is_aggregate)
		load_call_times(selection, flattening->rows_by_site, flattening->rows,
				flattening->call_times, rows);
	else if (!flattening->profile || flattening->call_times)
		read_call_times(selection, flattening->rows_by_site, flattening->rows,
				flattening->call_times, flattening->profile ? NULL : rows);
	vector_grow(&summary->is_measured, MAX(rows->columns[METRIC_CALLS][FIGURE_SELF].count,
					       rows->columns[METRIC_TIME][FIGURE_TOTAL].count));
	for (size_t row = 1; !flattening->is_finding_errors && row < summary->is_measured.count;
	     row++)
		summary->is_measured.items[row] |=
			calls_of(rows, row) ||
			total_of(rows, row) >
				metrics_get(rows, METRIC_SAMPLED_TIME, FIGURE_TOTAL, row);
	return true;
}

static bool measure_tasks(void *context, const struct run *all, struct metrics *rows)
{
	const struct flattening *flattening = context;

	for (size_t i = 0; i < flattening->threads->count; i++) {
		const uint32_t row = flattening->request->tasks[i];
		struct run thread = { runs_select(flattening->threads, i), i };
		AUTO_METRICS whole = { 0 };

		thread.selection.clock = all->selection.clock;
		thread.selection.timeline = all->selection.timeline;
		measure_run(context, &thread, &whole);

		/*
		 * Samples outside any call mostly fall between calls, which the total has already.
		 */
		const uint64_t twice = MIN(metrics_get(&whole, METRIC_SAMPLED_TIME, FIGURE_SELF, 0),
					   total_of(&whole, 0) - self_of(&whole, 0));

		metrics_add(&whole, METRIC_TIME, FIGURE_TOTAL, 0, -twice);
		metrics_add(&whole, METRIC_ON_CPU, FIGURE_TOTAL, 0,
			    all->selection.has_waits ? -twice : 0);
		metrics_add_row(rows, row, &whole, 0);
		metrics_add_row(rows, 0, &whole, 0);
		vector_grow(&flattening->summary->is_measured, (size_t)row + 1);
		flattening->summary->is_measured.items[row] = true;
	}
	return true;
}

static bool measure(struct flattening *flattening, const struct runs *runs)
{
	const struct summary_request *request = flattening->request;
	const struct selection *selection = &runs->all;
	struct summary *summary = flattening->summary;
	run_measurer *measurer = request->tasks ? measure_tasks : measure_run;
	const struct profile_request wanted = { request->with_waits, request->with_inlined,
						.samples = { .with_faults = selection->counter,
							     .with_counts = true,
							     .lines = request->lines } };

	if (!request->values && !request->of_coroutines &&
	    (request->with_waits || request->with_inlined || selection->counter ||
	     selection->trace->is_aggregate || selection->trace->counts_site) &&
	    !(flattening->profile = profile_create(flattening->threads ?: runs, &wanted)))
		return false;
	take_medians(&summary->rows, runs, measurer, flattening);
	flattening->call_times = NULL;
	flattening->is_finding_errors = true;
	if (request->with_errors)
		find_errors(&summary->rows, runs, measurer, flattening);
	profile_destroy(flattening->profile);
	return true;
}

bool summary_init(struct summary *summary, const struct selection *selection,
		  const struct summary_request *request)
{
	const bool with_call_times = (request->with_call_times || request->with_histograms) &&
				     !request->tasks && !request->lines;
	AUTO_RUNS runs, threads;
	struct flattening flattening = { summary, request,
					 .threads = request->tasks ? &threads : NULL,
					 .call_times =
						 with_call_times ? &summary->call_times : NULL };

	(request->tasks ? runs_init_joined : runs_init)(&runs, selection);
	runs_init_threads(&threads, selection);
	*summary = (struct summary){ .call_times.with_histograms = request->with_histograms,
				     .runs = runs.count };
	choose_rows(&flattening, selection);

	const bool fits = measure(&flattening, &runs);

	vector_grow(&summary->is_measured, request->tasks || request->values ? 1 : flattening.rows);
	vector_grow(&summary->call_times.rows, with_call_times ? summary->is_measured.count : 0);
	free(flattening.rows_by_key);
	free(flattening.rows_by_site);
	return fits;
}

void summary_deinit(struct summary *summary)
{
	metrics_deinit(&summary->rows);
	vector_deinit(&summary->is_measured);
	call_time_table_deinit(&summary->call_times);
}
