/* The figures of a report's rows: per run where the trace has several, and with their errors. */
#pragma once

#include "analysis/profile/tree.h"
#include "analysis/profile/value_profile.h"
#include "analysis/statistics/statistics.h"

struct time_summary {
	struct typical time;
	uint64_t on_cpu, blocked, preempted; /* medians */
	uint64_t error; /* by how much the median would differ if hooks were at their cheapest */
	struct spread pooled;
};

/* A run that lacks the row counts as 0 in each median. */
struct summary_row {
	bool is_present; /* by its calls, in any run */
	struct time_summary total, self;
	struct typical calls;
	uint64_t inlined; /* a median */
	uint64_t pooled_calls;
	/* Only in a sampled summary. */
	uint64_t samples; /* of all runs */
	uint64_t count; /* their weight, as a mean over the runs */
	uint64_t sampled; /* the part of its self time that samples have brought it */
	struct faults faults; /* medians */
};

struct summary_request {
	const struct grouping *grouping; /* at most one of these three */
	struct value_table *values;
	bool by_thread; /* a thread is in one run, so these rows have no medians */
	bool with_extremes, with_inlined, with_waits, with_distributions;
	bool with_errors; /* which takes a second reading */
};

struct summary {
	VECTOR(struct summary_row) rows; /* by function, group, value row or selected thread */
	duration_table durations; /* likewise; of all runs */
	struct typical time, calls;
	size_t runs;
	uint64_t samples, count; /* as in a row */
	uint64_t outside; /* the part of the time that samples have found outside any call */
};

void summary_init(struct summary *summary, const struct selection *selection,
		  const struct summary_request *request);
void summary_deinit(struct summary *summary);
