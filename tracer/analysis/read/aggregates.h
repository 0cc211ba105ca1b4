/* What an aggregate stores beside its call paths: histograms and totals for each function. */
#pragma once

#include "analysis/read/capabilities.h"
#include "analysis/statistics/distribution.h"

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
