/* Makes one set of rows from several runs, and finds the errors of compensated times. */
#pragma once

#include "analysis/profile/metrics.h"
#include "analysis/read/runs.h"

/* Fills empty rows with the figures of one run. A row has the same number in every run. */
typedef bool run_measurer(void *context, const struct run *run, struct metrics *rows);

/*
 * Fills empty rows with each figure's median over the runs, and its spread; but see struct
 * metric_kind. A row that a run lacks is 0 there. False if the measurer failed.
 */
bool take_medians(struct metrics *rows, const struct runs *runs, run_measurer *measure,
		  void *context);

/* Adds FIGURE_ERROR to such rows, by measuring again; or nothing, unless times are compensated. */
bool find_errors(struct metrics *rows, const struct runs *runs, run_measurer *measure,
		 void *context);

static inline bool is_within_error(const struct metrics *rows, int figure, size_t row)
{
	const uint64_t error = metrics_get(rows, METRIC_TIME, figure | FIGURE_ERROR, row);

	return error && metrics_get(rows, METRIC_TIME, figure, row) <= error;
}
