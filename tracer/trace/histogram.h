/* Durations counted in buckets, 32 to each doubling. Memory does not grow with their number. */
#pragma once

#include "base/bytes.h"

#define DOUBLING_BITS 5
#define DOUBLING_BUCKETS (1U << DOUBLING_BITS)

/* The first two doublings have a bucket for each nanosecond. */
static inline unsigned bucket_of(uint64_t ns)
{
	unsigned shift = 63 - (unsigned)__builtin_clzll(ns | DOUBLING_BUCKETS) - DOUBLING_BITS;

	return shift * DOUBLING_BUCKETS + (unsigned)(ns >> shift);
}

/* All zero is empty. */
struct histogram {
	uint64_t count, min, max, sum;
	unsigned __int128 squares;
	uint64_t *counts; /* of the buckets from min's to max's */
};

void histogram_deinit(struct histogram *histogram);
void histogram_add(struct histogram *histogram, uint64_t ns, uint64_t times);
void histogram_join(struct histogram *histogram, const struct histogram *more);

/* The least duration that this percentage of all does not exceed, to within 1.6%; 0 if empty. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/* The standard deviation of the durations themselves, not an estimate for others like them. */
uint64_t histogram_deviation(const struct histogram *histogram);

struct bin {
	uint64_t from, to; /* with both ends */
	uint64_t count;
};

typedef VECTOR(struct bin) bin_list;

/* Adjacent bins from the least duration to the greatest, as fine as their limit allows. */
bin_list histogram_bins(const struct histogram *histogram, unsigned max_bins);

/* The form in which an aggregate stores a histogram. */
void histogram_put(byte_buffer *buffer, const struct histogram *histogram);
/* False unless the bytes are a consistent histogram. Needs deinit either way. */
bool histogram_take(struct cursor *bytes, struct histogram *histogram);
