/*
 * Columns of metrics, with numbered rows. A row is a node of a tree, or whatever a projection makes
 * of the nodes: a function, a call site, a thread. A column that nothing was added to takes no
 * memory, and reads as zeros.
 *
 * A new metric needs an entry here, one in metrics.c, and code that adds it to a tree's nodes. It
 * then reaches every derived tree and projection, with its totals and its medians. A plain report
 * builds no tree, so summary.c must know which columns need one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

enum metric {
	METRIC_TIME,
	METRIC_ON_CPU, /* on the CPU, blocked and preempted add up to the time */
	METRIC_BLOCKED,
	METRIC_PREEMPTED,
	METRIC_SAMPLED_TIME, /* the part of the self time that rests on samples */
	METRIC_FAULTS,
	METRIC_SAMPLES,
	METRIC_SAMPLE_WEIGHT, /* how many events the samples stand for */
	METRIC_CALLS,
	METRIC_INLINED_CALLS,
	METRIC_RECURSIVE_CALLS, /* in a tree whose recursion is merged, and for arcs */
	METRIC_OF_CALLEE, /* the three METRIC_OF_ times are those of struct arc_figures */
	METRIC_OF_CALLER,
	METRIC_OF_CHAIN,
	METRICS
};

struct metric_kind {
	bool has_total; /* the values of callees add up to a total */
	bool counts_calls; /* so a call that is folded into its caller does not pass it on */
	enum {
		RUNS_MEDIAN,
		RUNS_SUM,
		RUNS_MEAN
	} over_runs;
};

extern const struct metric_kind metric_kinds[METRICS];

/* The columns of one metric. Either of the first two may be combined with one of the others. */
enum figure {
	FIGURE_SELF = 0,
	FIGURE_TOTAL = 1, /* with callees; a call within another of the same row counts once */
	FIGURE_SPREAD = 2, /* half of the runs are no further than this from the median */
	FIGURE_ERROR = 4, /* how far a compensated time moves if the hooks were at their cheapest */
	FIGURES = 6
};

typedef VECTOR(uint64_t) metric_column;

/* All zero is empty. */
struct metrics {
	metric_column columns[METRICS][FIGURES];
};

void metrics_deinit(struct metrics *metrics);

#define AUTO_METRICS CLEANUP(metrics_deinit) struct metrics

static inline uint64_t metrics_get(const struct metrics *metrics, enum metric metric, int figure,
				   size_t row)
{
	const metric_column *column = &metrics->columns[metric][figure];

	return row < column->count ? column->items[row] : 0;
}

/* Sums wrap around, so adding a negated value subtracts it. */
static inline void metrics_add(struct metrics *metrics, enum metric metric, int figure, size_t row,
			       uint64_t value)
{
	metric_column *column = &metrics->columns[metric][figure];

	if (value && row >= column->count)
		vector_grow(column, row + 1);
	if (value)
		column->items[row] += value;
}

/* The three figures that every view shows. */
static inline uint64_t calls_of(const struct metrics *metrics, size_t row)
{
	return metrics_get(metrics, METRIC_CALLS, FIGURE_SELF, row);
}

static inline uint64_t self_of(const struct metrics *metrics, size_t row)
{
	return metrics_get(metrics, METRIC_TIME, FIGURE_SELF, row);
}

static inline uint64_t total_of(const struct metrics *metrics, size_t row)
{
	return metrics_get(metrics, METRIC_TIME, FIGURE_TOTAL, row);
}

/* Adds every figure of a row to a row of other metrics. */
void metrics_add_row(struct metrics *to, size_t row, const struct metrics *from, size_t from_row);

/* An image is the row that another row goes to. This one is no row. */
#define NO_IMAGE UINT32_MAX
/* In an image: the row is folded into its caller's, so its calls are not counted. */
#define IMAGE_FOLDED (1U << 31)

/* Adds one figure of every metric, from each row to its image. */
void metrics_add_figures(struct metrics *to, const struct metrics *from, const uint32_t *images,
			 int figure);

/* Forgets the rows from this number on. */
void metrics_truncate(struct metrics *metrics, size_t rows);
