/* What an aggregate can and cannot answer. Each check passes for a trace that has a timeline. */
#pragma once

#include "analysis/read/selection.h"
#include "analysis/statistics/distribution.h"

/* Fails, saying that what is named needs a timeline. */
bool need_timeline(const struct trace *trace, const char *what);

/* Fails if the request has a filter that judges single calls or times. */
bool aggregate_allows(const struct trace *trace, const struct selection_request *request);

/* Whether its filters may hide a call that has no caller. */
bool hides_outermost_calls(const struct selection *selection);

/* Histograms are by thread and function, of the times as they were recorded. */
static inline bool selection_has_durations(const struct selection *selection)
{
	return !selection->trace->is_aggregate ||
	       (!selection->setup && selection->depth == DEPTH_UNLIMITED);
}

/* Fails unless it has. */
bool need_durations(const struct selection *selection, const char *what);

/* Adds the selected threads' histograms. The groups are by function, or NULL for a row for each. */
void add_stored_durations(duration_table *table, const struct selection *selection,
			  const uint32_t *groups);

/*
 * By site: whether its calls share their recursive callees with another site's (see
 * PATH_RECURSIVE), so that only such sites together have exact totals. The caller frees it.
 */
bool *find_pooled_sites(const struct trace *trace);
bool has_pooled_sites(const struct trace *trace);

/*
 * By row, as above: the total time that was counted for its functions apart from their paths. For a
 * row of several names, it is that of the longest in each thread. The caller frees them.
 */
uint64_t *stored_totals(const struct selection *selection, const uint32_t *groups, size_t rows);
