#include "record/output/disabled_intervals.h"

#include <assert.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"

#define MAX_INTERVALS_SHOWN 8

/* Intervals count from 0. In each function, count is the number of toggles that are known. */
static struct trace_gap gap_of(const struct toggles *toggles, size_t count, size_t interval)
{
	struct trace_gap gap = { GAP_OFF, .start = toggles_ns(toggles, 2 * interval) };

	if (2 * interval + 1 < count)
		gap.end = MAX(toggles_ns(toggles, 2 * interval + 1), 1);
	return gap;
}

static char *gap_text(struct trace_gap gap)
{
	const struct short_text start = duration_text(gap.start), end = duration_text(gap.end);

	return text_format("from %s to %s", gap.start ? start.text : "the start",
			   gap.end ? end.text : "the end");
}

static char *describe(const struct toggles *toggles, size_t count, uint64_t off_ns)
{
	const size_t intervals = (count + 1) / 2;
	char *text = text_copy("tracing was off");

	for (size_t i = 0; i < MIN(intervals, MAX_INTERVALS_SHOWN); i++) {
		AUTO_FREE char *before = text;
		AUTO_FREE char *interval = gap_text(gap_of(toggles, count, i));

		text = text_format("%s%s %s", before, i ? "," : "", interval);
	}
	if (intervals <= MAX_INTERVALS_SHOWN)
		return text;
	AUTO_FREE char *first = text;
	AUTO_FREE char *last = gap_text(gap_of(toggles, count, intervals - 1));

	return text_format("%s and so on: %s times, for %s%s in all, last %s", first,
			   count_text(intervals).text, ftr_is_off_after(count) ? "over " : "",
			   duration_text(off_ns).text, last);
}

/* The record after the listed ones holds the last interval, until a later one joins it. */
static void write_gaps(struct disabled_intervals *told, struct trace_writer *writer,
		       const struct toggles *toggles, size_t count)
{
	struct trace_gap *joined = &told->joined, gap;
	const size_t last = (count - 1) / 2;

	for (size_t i = told->toggles / 2; i < MIN(last, INTERVALS_LISTED); i++) {
		gap = gap_of(toggles, count, i);
		trace_writer_put(writer, BLOCK_GAPS, &told->gaps[i], &gap);
	}
	for (; INTERVALS_LISTED + joined->joined < last; joined->joined++) {
		gap = gap_of(toggles, count, INTERVALS_LISTED + joined->joined);
		joined->cause = GAP_OFF;
		joined->start = joined->joined ? joined->start : gap.start;
		joined->end = gap.end;
		joined->joined_time += gap.end - gap.start;
	}
	if (joined->joined)
		trace_writer_put(writer, BLOCK_GAPS, &told->gaps[INTERVALS_LISTED], joined);
	gap = gap_of(toggles, count, last);
	trace_writer_put(writer, BLOCK_GAPS, &told->gaps[MIN(last, INTERVALS_LISTED + 1)], &gap);
}

void disabled_intervals_write(struct disabled_intervals *told, struct trace_writer *writer,
			      const struct toggles *toggles, size_t count)
{
	assert(told->toggles <= count);
	if (told->toggles == count)
		return;
	write_gaps(told, writer, toggles, count);
	for (; told->toggles < count; told->toggles++)
		if (ftr_is_off_after(told->toggles))
			told->off_ns += toggles_ns(toggles, told->toggles) -
					toggles_ns(toggles, told->toggles - 1);
	AUTO_FREE char *text = describe(toggles, count, told->off_ns);

	trace_writer_put(writer, BLOCK_NOTES, &told->note, &(struct trace_note){ text });
}
