#include "analysis/profile/metrics.h"

#include <sys/param.h>

const struct metric_kind metric_kinds[METRICS] = {
	[METRIC_TIME] = { .has_total = true },
	[METRIC_ON_CPU] = { .has_total = true },
	[METRIC_BLOCKED] = { .has_total = true },
	[METRIC_PREEMPTED] = { .has_total = true },
	[METRIC_FAULTS] = { .has_total = true },
	/* One run has too few samples for a median. */
	[METRIC_SAMPLED_TIME] = { .has_total = true, .over_runs = RUNS_MEAN },
	[METRIC_SAMPLES] = { .over_runs = RUNS_SUM },
	[METRIC_SAMPLE_WEIGHT] = { .over_runs = RUNS_MEAN },
	[METRIC_CALLS] = { .counts_calls = true },
	[METRIC_INLINED_CALLS] = { .counts_calls = true },
	[METRIC_RECURSIVE_CALLS] = { .counts_calls = true },
};

void metrics_deinit(struct metrics *metrics)
{
	for (int metric = 0; metric < METRICS; metric++)
		for (int figure = 0; figure < FIGURES; figure++)
			vector_deinit(&metrics->columns[metric][figure]);
}

void metrics_add_row(struct metrics *to, size_t row, const struct metrics *from, size_t from_row)
{
	for (int metric = 0; metric < METRICS; metric++)
		for (int figure = 0; figure < FIGURES; figure++)
			metrics_add(to, metric, figure, row,
				    metrics_get(from, metric, figure, from_row));
}

void metrics_add_figures(struct metrics *to, const struct metrics *from, const uint32_t *images,
			 int figure)
{
	for (int metric = 0; metric < METRICS; metric++) {
		const metric_column *column = &from->columns[metric][figure];
		const uint32_t barred = metric_kinds[metric].counts_calls ? IMAGE_FOLDED : 0;

		for (size_t row = 0; row < column->count; row++)
			if (images[row] != NO_IMAGE && !(images[row] & barred))
				metrics_add(to, metric, figure, images[row] & ~IMAGE_FOLDED,
					    column->items[row]);
	}
}

void metrics_truncate(struct metrics *metrics, size_t rows)
{
	for (int metric = 0; metric < METRICS; metric++)
		for (int figure = 0; figure < FIGURES; figure++)
			metrics->columns[metric][figure].count =
				MIN(metrics->columns[metric][figure].count, rows);
}
