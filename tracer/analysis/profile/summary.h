/* The flat profile that `report` shows: a row for each function, group, line, value or thread. */
#pragma once

#include "analysis/profile/call_times.h"
#include "analysis/profile/value_rows.h"
#include "analysis/read/grouping.h"
#include "analysis/read/lines.h"

struct summary_request {
	/* At most one of these five is set. With none, the rows are functions. */
	const struct grouping *grouping;
	struct lines *lines; /* a line's row is its place plus one */
	struct value_table *values; /* such rows have no samples and no waits */
	bool of_coroutines; /* likewise, and their totals are sums of calls that may overlap */
	/* By selected thread, its row; a thread is in one run, so these have no medians. */
	const uint32_t *tasks;

	bool with_waits, with_inlined;
	bool with_call_times, with_histograms;
	bool with_errors; /* which takes a second reading */
};

/*
 * Row 0 is the whole: its self figures are the sums of all calls, and its sampled time is what
 * samples found outside any call. A thread's row is such a whole. Its total time runs from its
 * first call to its last.
 */
struct summary {
	struct metrics rows;
	/* By row, for all rows: it has calls in some run, and not only samples. */
	VECTOR(bool) is_measured;
	struct call_time_table call_times; /* of all runs; it has all rows if it was asked for */
	size_t runs;
};

/* Fails if samples need a tree that is too large. Needs deinit either way. */
bool summary_init(struct summary *summary, const struct selection *selection,
		  const struct summary_request *request);
void summary_deinit(struct summary *summary);
