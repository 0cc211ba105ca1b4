#include "trace/histogram.h"

#include <math.h>
#include <sys/param.h>

#include "base/error.h"

static size_t width_of(const struct histogram *histogram)
{
	return histogram->count ? bucket_of(histogram->max) - bucket_of(histogram->min) + 1 : 0;
}

void histogram_deinit(struct histogram *histogram)
{
	free(histogram->counts);
	*histogram = (struct histogram){ 0 };
}

/* The caller must add to the count next. */
static void cover(struct histogram *histogram, uint64_t min, uint64_t max)
{
	const size_t width = width_of(histogram);

	if (width) {
		min = MIN(min, histogram->min);
		max = MAX(max, histogram->max);
	}

	const size_t wanted = bucket_of(max) - bucket_of(min) + 1;

	if (wanted > width) {
		uint64_t *counts = NEW_ARRAY(uint64_t, wanted);

		if (width)
			memcpy(counts + bucket_of(histogram->min) - bucket_of(min),
			       histogram->counts, width * sizeof(*counts));
		free(histogram->counts);
		histogram->counts = counts;
	}
	histogram->min = min;
	histogram->max = max;
}

void histogram_add(struct histogram *histogram, uint64_t ns, uint64_t times)
{
	if (unlikely(!histogram->count || ns < histogram->min || ns > histogram->max))
		cover(histogram, ns, ns);
	histogram->counts[bucket_of(ns) - bucket_of(histogram->min)] += times;
	histogram->count += times;
	histogram->sum += ns * times;
	histogram->squares += (unsigned __int128)(ns * times) * ns;
}

void histogram_join(struct histogram *histogram, const struct histogram *more)
{
	if (!more->count)
		return;
	cover(histogram, more->min, more->max);

	uint64_t *counts = histogram->counts + bucket_of(more->min) - bucket_of(histogram->min);

	for (size_t i = 0; i < width_of(more); i++)
		counts[i] += more->counts[i];
	histogram->count += more->count;
	histogram->sum += more->sum;
	histogram->squares += more->squares;
}

/* Past the last bucket it wraps to 0, so that one less is still where that bucket ends. */
static uint64_t start_of(unsigned bucket)
{
	const unsigned shift = MAX(bucket / DOUBLING_BUCKETS, 1) - 1;

	return (uint64_t)(bucket - shift * DOUBLING_BUCKETS) << shift;
}

static struct bin bin_at(const struct histogram *histogram, size_t index)
{
	const unsigned bucket = bucket_of(histogram->min) + (unsigned)index;

	return (struct bin){ MAX(start_of(bucket), histogram->min),
			     MIN(start_of(bucket + 1) - 1, histogram->max),
			     histogram->counts[index] };
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	const uint64_t rank =
		(uint64_t)(((unsigned __int128)histogram->count * percent + 99) / 100);
	size_t index = 0;

	if (rank <= 1 || rank == histogram->count)
		return rank <= 1 ? histogram->min : histogram->max;
	for (uint64_t seen = 0;
	     (seen += histogram->counts[index]) < rank && index + 1 < width_of(histogram);)
		index++;

	const struct bin bin = bin_at(histogram, index);

	return bin.from + (bin.to - bin.from) / 2;
}

uint64_t histogram_deviation(const struct histogram *histogram)
{
	const uint64_t count = histogram->count ?: 1, whole_mean = histogram->sum / count,
		       rest = histogram->sum % count;
	/*
	 * This is exact, about the whole part of the mean, so that a small deviation is not lost.
	 */
	const unsigned __int128 squares =
		histogram->squares - (unsigned __int128)whole_mean * (histogram->sum + rest);
	const double variance =
		((double)squares - (double)rest * (double)rest / (double)count) / (double)count;

	return (uint64_t)round(fmin(sqrt(fmax(variance, 0)), 0x1p63));
}

bin_list histogram_bins(const struct histogram *histogram, unsigned max_bins)
{
	const unsigned first = bucket_of(histogram->min), last = bucket_of(histogram->max);
	unsigned step = 1;
	bin_list bins = { 0 };

	while (last / step - first / step >= max_bins)
		step *= 2;
	for (size_t i = 0; i < width_of(histogram); i++) {
		const struct bin bin = bin_at(histogram, i);

		if (!i || (first + i) % step == 0)
			vector_push(&bins, (struct bin){ .from = bin.from });
		vector_last(&bins).to = bin.to;
		vector_last(&bins).count += bin.count;
	}
	return bins;
}

void histogram_put(byte_buffer *buffer, const struct histogram *histogram)
{
	const size_t start = begin_counted(buffer);

	put_varint(buffer, histogram->min);
	put_varint(buffer, histogram->max);
	put_varint(buffer, histogram->sum);
	put_varint(buffer, (uint64_t)histogram->squares);
	put_varint(buffer, (uint64_t)(histogram->squares >> 64));
	for (size_t i = 0, next = 0; i < width_of(histogram); i++) {
		if (!histogram->counts[i])
			continue;
		put_varint(buffer, i - next);
		put_varint(buffer, histogram->counts[i]);
		next = i + 1;
	}
	end_counted(buffer, start);
}

bool histogram_take(struct cursor *bytes, struct histogram *histogram)
{
	struct cursor own = take_counted(bytes);
	const uint64_t min = take_varint(&own), max = take_varint(&own);

	*histogram = (struct histogram){ .sum = take_varint(&own) };
	histogram->squares = take_varint(&own);
	histogram->squares |= (unsigned __int128)take_varint(&own) << 64;
	if (min > max)
		return false;
	cover(histogram, min, max);

	const size_t width = bucket_of(max) - bucket_of(min) + 1;

	for (size_t next = 0; cursor_left(&own); next++) {
		const uint64_t skipped = take_varint(&own), count = take_varint(&own);

		if (skipped >= width - next ||
		    __builtin_add_overflow(histogram->count, count, &histogram->count))
			return false;
		next += skipped;
		histogram->counts[next] = count;
	}
	return !own.overrun && histogram->counts[0] && histogram->counts[width - 1];
}
