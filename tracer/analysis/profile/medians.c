#include "analysis/profile/medians.h"

#include <sys/param.h>

#include "analysis/statistics/statistics.h"

/* What the runs have given for one column. A zero takes no memory. */
struct given {
	VECTOR(struct given_value {
		uint64_t value;
		size_t earlier; /* the place of the same row's value before it, plus one; or 0 */
	}) values;
	VECTOR(size_t) latest; /* by row, likewise */
};

static void give(struct given *given, const metric_column *column)
{
	vector_grow(&given->latest, column->count);
	for (size_t row = 0; row < column->count; row++) {
		if (!column->items[row])
			continue;
		vector_push(&given->values,
			    (struct given_value){ column->items[row], given->latest.items[row] });
		given->latest.items[row] = given->values.count;
	}
}

static struct typical combine(metric_column *values, enum metric metric, size_t runs)
{
	uint64_t sum = 0;

	if (metric_kinds[metric].over_runs != RUNS_MEDIAN) {
		vector_each(value, values)
			sum += *value;
		return (struct typical){ .median = metric_kinds[metric].over_runs == RUNS_SUM ?
							   sum :
							   (sum + runs / 2) / runs };
	}
	/* Rare rows are many, and must not each take time in proportion to the runs. */
	if (2 * values->count < runs)
		return (struct typical){ 0 };
	vector_grow(values, runs);
	return typical_of(values->items, runs);
}

static void settle(struct metrics *rows, enum metric metric, int figure, struct given *given,
		   size_t runs)
{
	AUTO_FREE metric_column values = { 0 };

	for (size_t row = 0; row < given->latest.count; row++) {
		values.count = 0;
		for (size_t at = given->latest.items[row]; at;
		     at = given->values.items[at - 1].earlier)
			vector_push(&values, given->values.items[at - 1].value);

		const struct typical typical = combine(&values, metric, runs);

		metrics_add(rows, metric, figure, row, typical.median);
		metrics_add(rows, metric, figure | FIGURE_SPREAD, row, typical.spread);
	}
	vector_deinit(&given->values);
	vector_deinit(&given->latest);
}

bool take_medians(struct metrics *rows, const struct runs *runs, run_measurer *measure,
		  void *context)
{
	struct given given[METRICS][FIGURE_TOTAL + 1] = { 0 };
	bool is_sound = true;

	if (runs->count == 1)
		return measure(context, &(struct run){ .selection = runs->all }, rows);
	for (size_t i = 0; is_sound && i < runs->count; i++) {
		AUTO_METRICS of_run = { 0 };

		is_sound = measure(context, &(struct run){ runs_select(runs, i), i }, &of_run);
		for (int metric = 0; metric < METRICS; metric++)
			for (int figure = FIGURE_SELF; figure <= FIGURE_TOTAL; figure++)
				give(&given[metric][figure], &of_run.columns[metric][figure]);
	}
	for (int metric = 0; metric < METRICS; metric++)
		for (int figure = FIGURE_SELF; figure <= FIGURE_TOTAL; figure++)
			settle(rows, metric, figure, &given[metric][figure], runs->count);
	return is_sound;
}

bool find_errors(struct metrics *rows, const struct runs *runs, run_measurer *measure,
		 void *context)
{
	struct runs cheaper = *runs;
	AUTO_METRICS other = { 0 };

	cheaper.all.timeline.hook_share = cheaper.all.clock.hook_share =
		1 - calibration_error(runs->all.trace);
	if (!runs->all.timeline.compensates || cheaper.all.clock.hook_share == 1)
		return true;
	if (!take_medians(&other, &cheaper, measure, context))
		return false;
	for (int figure = FIGURE_SELF; figure <= FIGURE_TOTAL; figure++) {
		for (size_t row = 0; row < MAX(rows->columns[METRIC_TIME][figure].count,
					       other.columns[METRIC_TIME][figure].count);
		     row++) {
			const uint64_t a = metrics_get(rows, METRIC_TIME, figure, row);
			const uint64_t b = metrics_get(&other, METRIC_TIME, figure, row);

			metrics_add(rows, METRIC_TIME, figure | FIGURE_ERROR, row,
				    MAX(a, b) - MIN(a, b));
		}
	}
	return true;
}
