/*
 * How long single calls took, which no tree can tell: averages, extremes and histograms for each
 * row. Samples do not change them. A call that was suspended counts until then, and not once it
 * resumes.
 */
#pragma once

#include "analysis/profile/metrics.h"
#include "analysis/read/selection.h"
#include "trace/histogram.h"

struct call_time {
	uint64_t sum, min, max;
	struct histogram histogram;
};

struct call_times {
	uint64_t calls;
	struct call_time of[FIGURE_TOTAL + 1]; /* by figure */
};

/* Readings add to it, so it can pool several runs. All zero is empty, and keeps no histograms. */
struct call_time_table {
	VECTOR(struct call_times) rows;
	bool with_histograms;
};

void call_time_table_deinit(struct call_time_table *table);
void call_time_table_add(struct call_time_table *table, uint32_t row, uint64_t total,
			 uint64_t self);

/*
 * Reads a timeline in constant memory, with a row from 1 to below the limit for each site. It adds
 * to the table, unless that is NULL.
 *
 * Calls, self times and totals cost this pass nothing more, so it adds them to the sums, unless
 * those are NULL. They equal a projection of the tree, which is slower. Row 0 gets all the calls,
 * their time as its self time, and as its total that time with the gaps between outermost calls.
 */
void read_call_times(const struct selection *selection, const uint32_t *rows_by_site, size_t limit,
		     struct call_time_table *table, struct metrics *sums);

/*
 * The same for an aggregate, whose extremes and histograms need CAP_DURATIONS. Paths that were
 * merged have lost their callees, so this raises the totals of the sums to those that the file has
 * stored.
 */
void load_call_times(const struct selection *selection, const uint32_t *rows_by_site, size_t limit,
		     struct call_time_table *table, struct metrics *sums);
