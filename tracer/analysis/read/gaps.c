#include "analysis/read/gaps.h"

#include <sys/param.h>

static const struct {
	const char *key, *phrase;
} causes[GAP_CAUSES] = {
	[GAP_UNKNOWN] = { "unknown", "for an unknown reason" },
	[GAP_OFF] = { "off", "" },
	[GAP_MAX_SIZE] = { "max_size", "by --max-size" },
	[GAP_DISK] = { "disk", "because the disk was nearly full" },
	[GAP_CONTROL] = { "control", "by ftr control" },
	[GAP_TRIGGER] = { "trigger", "by a finish trigger" },
};

const char *gap_key(enum gap_cause cause)
{
	return causes[cause].key;
}

const char *gap_phrase(enum gap_cause cause)
{
	return causes[cause].phrase;
}

const struct trace_gap *gap_that_cut(const struct trace *trace)
{
	for (size_t i = 1; i < trace->gaps.count; i++)
		if (trace->gaps.items[i].cause != GAP_OFF &&
		    trace->gaps.items[i].cause != GAP_TRIGGER)
			return &trace->gaps.items[i];
	return NULL;
}

static int by_start(const void *left, const void *right)
{
	const struct trace_gap *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->cause, b->cause);
}

void gaps_init(struct gaps *gaps, const struct trace *trace)
{
	const uint64_t first = trace->runs.items[trace->runs.count > 1].start;

	*gaps = (struct gaps){ 0 };
	for (size_t i = 1; i < trace->gaps.count; i++) {
		struct trace_gap gap = trace->gaps.items[i];

		gap.end = gap.end ?: UINT64_MAX;
		if (gap.end <= MAX(gap.start, first))
			continue;
		/*
		 * A snapshot may begin among joined gaps, so those gaps are taken to be spread
		 * evenly.
		 */
		if (!gap.joined)
			gap.joined_time = UINT64_MAX;
		else if (gap.start < first)
			gap.joined_time = (uint64_t)((unsigned __int128)gap.joined_time *
						     (gap.end - first) / (gap.end - gap.start));
		vector_push(&gaps->sorted, gap);
	}
	vector_sort(&gaps->sorted, by_start);
}

void gaps_deinit(struct gaps *gaps)
{
	vector_deinit(&gaps->sorted);
}

uint64_t gaps_take(struct gaps *gaps, uint64_t from, uint64_t until)
{
	uint64_t sum = 0;

	for (; gaps->next < gaps->sorted.count; gaps->next++) {
		struct trace_gap *gap = &gaps->sorted.items[gaps->next];
		const uint64_t start = MAX(gap->start, from), end = MIN(gap->end, until);
		const uint64_t time = MIN(end - MIN(start, end), gap->joined_time);

		*(gap->cause == GAP_OFF ? &gaps->taken.off : &gaps->taken.ended) += time;
		gap->joined_time -= time;
		sum += time;
		if (gap->end > until && gap->joined_time)
			break;
		from = time ? start + time : from;
	}
	return sum;
}
