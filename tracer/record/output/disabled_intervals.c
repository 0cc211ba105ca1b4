#include "record/output/disabled_intervals.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "record/recording.h"

#define MAX_STRETCHES_SHOWN 8

struct telling {
	struct recording *recording;
	struct trace_writer *writer;
	struct stretches *told;
	size_t turns; /* that the trace is to know of */
};

static uint64_t ns_of(const struct telling *telling, size_t turn)
{
	return turns_ns(telling->recording, turn);
}

static char *stretch_text(const struct telling *telling, size_t off)
{
	struct short_text start = duration_text(ns_of(telling, off));
	const char *from = ns_of(telling, off) ? start.text : "the start";

	if (off + 1 == telling->turns)
		return text_format("from %s to the end", from);
	return text_format("from %s to %s", from, duration_text(ns_of(telling, off + 1)).text);
}

static char *describe(const struct telling *telling)
{
	const size_t stretches = (telling->turns + 1) / 2;
	char *text = text_copy("tracing was off");

	for (size_t i = 0; i < MIN(stretches, MAX_STRETCHES_SHOWN); i++) {
		AUTO_FREE char *before = text;
		AUTO_FREE char *stretch = stretch_text(telling, 2 * i);

		text = text_format("%s%s %s", before, i ? "," : "", stretch);
	}
	if (stretches <= MAX_STRETCHES_SHOWN)
		return text;

	AUTO_FREE char *first = text;
	AUTO_FREE char *last = stretch_text(telling, 2 * (stretches - 1));

	return text_format("%s and so on: %s times, for %s%s in all, last %s", first,
			   count_text(stretches).text,
			   ftr_is_off_after(telling->turns) ? "over " : "",
			   duration_text(telling->told->off_ns).text, last);
}

static struct trace_gap gap_of(const struct telling *telling, size_t stretch)
{
	struct trace_gap gap = { GAP_OFF, .start = ns_of(telling, 2 * stretch) };

	if (2 * stretch + 1 < telling->turns)
		gap.end = MAX(ns_of(telling, 2 * stretch + 1), 1);
	return gap;
}

/* Adds the record if its number is 0, and otherwise replaces it. */
static void put_record(const struct telling *telling, enum block_type type, uint32_t *number,
		       const void *record)
{
	if (*number)
		trace_writer_replace(telling->writer, type, *number, record);
	else
		*number = trace_writer_add(telling->writer, type, record);
}

static void put_gap(const struct telling *telling, size_t place, struct trace_gap gap)
{
	put_record(telling, BLOCK_GAPS, &telling->told->gaps[place], &gap);
}

/* The place after those listed holds one stretch, until there is a later one to be the last. */
static void write_gaps(const struct telling *telling)
{
	struct trace_gap *joined = &telling->told->joined;
	const size_t last = (telling->turns - 1) / 2;

	for (size_t i = telling->told->turns / 2; i < MIN(last, STRETCHES_LISTED); i++)
		put_gap(telling, i, gap_of(telling, i));
	for (; STRETCHES_LISTED + joined->joined < last; joined->joined++) {
		const struct trace_gap gap = gap_of(telling, STRETCHES_LISTED + joined->joined);

		joined->cause = GAP_OFF;
		joined->start = joined->joined ? joined->start : gap.start;
		joined->end = gap.end;
		joined->joined_time += gap.end - gap.start;
	}
	if (joined->joined)
		put_gap(telling, STRETCHES_LISTED, *joined);
	put_gap(telling, MIN(last, STRETCHES_LISTED + 1), gap_of(telling, last));
}

static void tell(const struct telling *telling)
{
	struct stretches *told = telling->told;

	if (told->turns == telling->turns)
		return;
	write_gaps(telling);
	for (; told->turns < telling->turns; told->turns++)
		if (ftr_is_off_after(told->turns))
			told->off_ns +=
				ns_of(telling, told->turns) - ns_of(telling, told->turns - 1);

	AUTO_FREE char *text = describe(telling);

	put_record(telling, BLOCK_NOTES, &told->note, &(struct trace_note){ text });
}

void stretches_write(struct recording *recording)
{
	turns_update(recording);
	if (!recording->writer.is_warming_up && !recording->writer.ring &&
	    !recording->limit.stopped_at)
		tell(&(struct telling){ recording, &recording->writer, &recording->stretches,
					recording->turns.times.count });
}

void stretches_write_until(struct recording *recording, struct trace_writer *file, uint64_t until)
{
	struct stretches told = { 0 };

	tell(&(struct telling){ recording, file, &told, turns_until_ns(recording, until) });
}
