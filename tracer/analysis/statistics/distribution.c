#include "analysis/statistics/distribution.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"

/* A page is the buckets of one doubling. */
#define PAGE_BUCKETS DOUBLING_BUCKETS

/* Past the last bucket it wraps to 0, so that one less is still where that bucket ends. */
static uint64_t start_of(unsigned bucket)
{
	unsigned shift = MAX(bucket / PAGE_BUCKETS, 1) - 1;

	return (uint64_t)(bucket - shift * PAGE_BUCKETS) << shift;
}

static uint64_t page_bit(unsigned bucket)
{
	return 1ULL << bucket / PAGE_BUCKETS;
}

static size_t buckets_in(uint64_t pages)
{
	return (size_t)__builtin_popcountll(pages) * PAGE_BUCKETS;
}

static uint64_t *counter_of(const struct distribution *distribution, unsigned bucket)
{
	return distribution->counts + buckets_in(distribution->pages & (page_bit(bucket) - 1)) +
	       bucket % PAGE_BUCKETS;
}

static uint64_t count_in(const struct distribution *distribution, unsigned bucket)
{
	return distribution->pages & page_bit(bucket) ? *counter_of(distribution, bucket) : 0;
}

static void add_page(struct distribution *distribution, unsigned bucket)
{
	size_t all = buckets_in(distribution->pages);
	size_t before = buckets_in(distribution->pages & (page_bit(bucket) - 1));
	uint64_t *counts =
		must(reallocarray(distribution->counts, all + PAGE_BUCKETS, sizeof(*counts)));

	memmove(counts + before + PAGE_BUCKETS, counts + before, (all - before) * sizeof(*counts));
	memset(counts + before, 0, PAGE_BUCKETS * sizeof(*counts));
	distribution->counts = counts;
	distribution->pages |= page_bit(bucket);
}

void distribution_add(struct distribution *distribution, uint64_t ns)
{
	unsigned bucket = bucket_of(ns);
	double distance = (double)ns - distribution->mean;

	if (unlikely(!(distribution->pages & page_bit(bucket))))
		add_page(distribution, bucket);
	++*counter_of(distribution, bucket);
	distribution->min = distribution->count++ ? MIN(distribution->min, ns) : ns;
	distribution->max = MAX(distribution->max, ns);
	/* Welford's way: a plain sum of squares would lose a small deviation among long calls. */
	distribution->mean += distance / (double)distribution->count;
	distribution->squares += distance * ((double)ns - distribution->mean);
}

void distribution_join(struct distribution *distribution, const struct histogram *more)
{
	const unsigned first = bucket_of(more->min), last = bucket_of(more->max);
	const double before = (double)distribution->count, added = (double)more->count;
	const uint64_t whole_mean = more->sum / more->count, rest = more->sum % more->count;
	/* Exactly, about the whole part of the mean, so that a small deviation is not lost. */
	const unsigned __int128 squares =
		more->squares - (unsigned __int128)whole_mean * (more->sum + rest);
	const double distance = (double)more->sum / added - distribution->mean;

	for (unsigned bucket = first; bucket <= last; bucket++) {
		if (!more->counts[bucket - first])
			continue;
		if (!(distribution->pages & page_bit(bucket)))
			add_page(distribution, bucket);
		*counter_of(distribution, bucket) += more->counts[bucket - first];
	}
	distribution->min = distribution->count ? MIN(distribution->min, more->min) : more->min;
	distribution->max = MAX(distribution->max, more->max);
	distribution->count += more->count;
	distribution->sum += more->sum;
	distribution->mean += distance * added / (before + added);
	distribution->squares += (double)squares - (double)rest * (double)rest / added +
				 distance * distance * before * added / (before + added);
}

void distribution_deinit(struct distribution *distribution)
{
	free(distribution->counts);
}

uint64_t distribution_percentile(const struct distribution *distribution, unsigned percent)
{
	uint64_t rank = (distribution->count * percent + 99) / 100;
	unsigned bucket = bucket_of(distribution->min);

	if (rank <= 1)
		return distribution->min;
	if (rank == distribution->count)
		return distribution->max;
	for (uint64_t seen = 0; (seen += count_in(distribution, bucket)) < rank;)
		bucket++;

	uint64_t from = MAX(start_of(bucket), distribution->min);
	uint64_t to = MIN(start_of(bucket + 1) - 1, distribution->max);

	return from + (to - from) / 2;
}

uint64_t distribution_deviation(const struct distribution *distribution)
{
	return (uint64_t)round(fmin(
		sqrt(fmax(distribution->squares, 0) / (double)(distribution->count ?: 1)), 0x1p63));
}

bin_list distribution_bins(const struct distribution *distribution, unsigned most)
{
	unsigned first = bucket_of(distribution->min), last = bucket_of(distribution->max);
	unsigned step = 1;
	bin_list bins = { 0 };

	while (last / step - first / step >= most)
		step *= 2;
	for (unsigned bucket = first; distribution->count && bucket <= last; bucket++) {
		if (bucket == first || bucket % step == 0)
			vector_push(&bins, (struct bin){ .from = MAX(start_of(bucket),
								     distribution->min) });
		vector_last(&bins).to = MIN(start_of(bucket + 1) - 1, distribution->max);
		vector_last(&bins).count += count_in(distribution, bucket);
	}
	return bins;
}

void duration_table_add(duration_table *table, uint32_t row, uint64_t total, uint64_t self)
{
	if (row >= table->count)
		vector_grow(table, (size_t)row + 1);
	distribution_add(&table->items[row].total, total);
	distribution_add(&table->items[row].self, self);
}

void duration_table_deinit(duration_table *table)
{
	vector_each(row, table) {
		distribution_deinit(&row->total);
		distribution_deinit(&row->self);
	}
	vector_deinit(table);
}
