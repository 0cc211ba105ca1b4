/*
 * How durations are distributed. They are counted in buckets, 32 to each doubling, so memory is
 * 256 bytes for each doubling that has a duration in it, however many there are.
 */
#pragma once

#include <stdint.h>

#include "trace/histogram.h"

/* All zero is empty. */
struct distribution {
	uint64_t count, min, max;
	uint64_t sum; /* only of the histograms that were joined */
	double mean, squares; /* of the distances from the mean */
	uint64_t pages; /* a bit for each doubling that has its buckets among the counts */
	uint64_t *counts;
};

void distribution_add(struct distribution *distribution, uint64_t ns);
/* The histogram must not be empty. */
void distribution_join(struct distribution *distribution, const struct histogram *more);
void distribution_deinit(struct distribution *distribution);

/* The least duration that this percentage of all does not exceed, to within 1.6%; 0 if empty. */
uint64_t distribution_percentile(const struct distribution *distribution, unsigned percent);

/* The standard deviation of the durations themselves, not an estimate for others like them. */
uint64_t distribution_deviation(const struct distribution *distribution);

struct bin {
	uint64_t from, to; /* with both ends */
	uint64_t count; /* exact */
};

typedef VECTOR(struct bin) bin_list;

/* Adjacent bins from the least duration to the greatest: as fine as can be with no more than most.
 */
bin_list distribution_bins(const struct distribution *distribution, unsigned most);

/* Those of one row of a profile. */
struct durations {
	struct distribution total, self;
};

typedef VECTOR(struct durations) duration_table;

/* The table grows to have the row. */
void duration_table_add(duration_table *table, uint32_t row, uint64_t total, uint64_t self);
void duration_table_deinit(duration_table *table);
