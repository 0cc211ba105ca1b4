#include "analysis/diff/diff_series.h"

#include <sys/param.h>

#include "analysis/profile/attribution.h"
#include "analysis/read/gaps.h"
#include "analysis/read/runs.h"
#include "analysis/read/sampled.h"
#include "base/text.h"
#include "base/units.h"

/* Compression lets a tiny file hold a vast tree. These keep a comparison within about 2 GB. */
#define MAX_PLACES 2000000
#define MAX_CELLS 30000000

struct open_call {
	uint64_t start, preempted_before;
	uint32_t place, identity;
};

struct counting {
	struct series *series;
	const struct function_identity *functions;
	run_amounts *amounts;
	uint64_t preempted; /* so far */
	VECTOR(uint32_t) nesting; /* how many calls are open in each place */
	VECTOR(uint64_t) blocked; /* the part of each place's self time */
	VECTOR(struct open_call) stack; /* above an entry that stands for the thread */
};

const char *measure_name(enum measure measure)
{
	static const char *const names[] = { "total", "self", "calls" };

	return names[measure];
}

static uint32_t find_place(struct counting *counting, uint32_t parent, uint32_t identity)
{
	struct series *series = counting->series;
	uint32_t place = map_get(&series->by_parent_and_identity, map_key(parent, identity));

	if (likely(place))
		return place;
	place = (uint32_t)series->places.count;
	vector_push(&series->places, (struct series_place){ parent, identity });
	map_put(&series->by_parent_and_identity, map_key(parent, identity), place);
	vector_grow(counting->amounts, series->places.count);
	vector_grow(&counting->nesting, series->places.count);
	vector_grow(&counting->blocked, series->places.count);
	return place;
}

static inline uint32_t place_under_top(struct counting *counting, uint32_t identity, bool goes_on)
{
	uint32_t caller = vector_last(&counting->stack).place;

	return goes_on ? caller :
			 find_place(counting, counting->series->by_path ? caller : 0, identity);
}

static inline void count_entry(struct counting *counting, const struct event *event, uint64_t calls)
{
	const struct function_identity *function = &counting->functions[event->site];
	bool goes_on =
		function->is_piece && function->number == vector_last(&counting->stack).identity;
	uint32_t place = place_under_top(counting, function->number, goes_on);

	counting->amounts->items[place].of[MEASURE_CALLS] += goes_on ? 0 : calls;
	counting->nesting.items[place]++;
	vector_push(&counting->stack, (struct open_call){ event->time, counting->preempted, place,
							  function->number });
}

static void count_exit(struct counting *counting, uint64_t time)
{
	const struct open_call *call = &counting->stack.items[--counting->stack.count];
	struct amounts *amounts = counting->amounts->items;
	struct amounts *own = &amounts[call->place], *callers = &amounts[call[-1].place];
	uint64_t total = time - call->start;
	uint64_t preempted = counting->preempted - call->preempted_before;

	own->of[MEASURE_SELF] += total;
	own->preempted[MEASURE_SELF] += preempted;
	callers->of[MEASURE_SELF] -= total;
	callers->preempted[MEASURE_SELF] -= preempted;
	if (!--counting->nesting.items[call->place]) {
		own->of[MEASURE_TOTAL] += total;
		own->preempted[MEASURE_TOTAL] += preempted;
	}
}

static void count_pause(struct counting *counting, const struct event *event)
{
	if (event_pause_kind(event) == PAUSE_PREEMPTED)
		counting->preempted += event->paused;
	else if (event_pause_kind(event) == PAUSE_BLOCKED)
		counting->blocked.items[vector_last(&counting->stack).place] += event->paused;
}

static void count_thread(struct counting *counting, const struct selection *selection,
			 uint32_t thread)
{
	struct event events[EVENT_BATCH];
	struct selection_reader reader;

	counting->stack.count = 0;
	vector_grow(&counting->stack, 1);
	selection_reader_init(&reader, selection, thread);
	for (size_t count; counting->series->places.count <= MAX_PLACES &&
			   (count = selection_read(&reader, events));) {
		for (const struct event *event = events; event < events + count; event++) {
			if (unlikely(event->flags & EVENT_PAUSE))
				count_pause(counting, event);
			else if (event->site)
				count_entry(counting, event,
					    selection_calls(&reader, event->flags));
			else
				count_exit(counting, event->time);
		}
	}
	selection_reader_deinit(&reader);
}

static void follow_sample(struct counting *counting, const struct sample_reader *reader)
{
	const uint32_t *by_site = reader->selection.names.by_site;

	while (counting->stack.count > 1 + reader->unchanged)
		counting->nesting.items[counting->stack.items[--counting->stack.count].place]--;
	for (size_t i = reader->unchanged; i < reader->stack.count; i++)
		count_entry(counting, &(struct event){ .site = by_site[reader->stack.items[i]] },
			    0);
}

static void gather_shares(struct counting *counting, const struct selection *run,
			  struct shares *shares)
{
	const uint32_t counter = time_counter(run->trace);
	AUTO_SAMPLE_READER reader = { 0 };

	sample_reader_init(&reader, run);
	for (struct sample sample; counting->series->places.count <= MAX_PLACES &&
				   sample_reader_next(&reader, &sample);) {
		follow_sample(counting, &reader);
		if (sample.counter != counter)
			continue;

		struct open_call top = vector_last(&counting->stack);
		uint32_t identity =
			counting->functions[sample_function(run, &sample,
							    sample_reader_site(&reader))]
				.number;
		uint32_t place = place_under_top(counting, identity, identity == top.identity);

		shares_add(shares, top.place,
			   place | (counting->nesting.items[place] ? SHARE_ENCLOSED : 0),
			   sample.weight);
	}
}

static void split_by_samples(struct counting *counting, const struct selection *run)
{
	AUTO_SHARES shares = { 0 };

	counting->stack.count = 0;
	vector_grow(&counting->stack, 1);
	gather_shares(counting, run, &shares);

	struct amounts *amounts = counting->amounts->items;
	AUTO_FREE uint64_t *on_cpu = NEW_ARRAY(uint64_t, counting->amounts->count);

	for (size_t i = 1; i < counting->amounts->count; i++) {
		uint64_t self = amounts[i].of[MEASURE_SELF];

		on_cpu[i] = self - MIN(self, amounts[i].preempted[MEASURE_SELF] +
						     counting->blocked.items[i]);
	}
	shares_split(&shares, on_cpu, 1);
	vector_each(share, &shares.all) {
		amounts[share->owner].of[MEASURE_SELF] -= share->time;
		amounts[share_row(share)].of[MEASURE_SELF] += share->time;
		amounts[share_row(share)].of[MEASURE_TOTAL] +=
			share->part & SHARE_ENCLOSED ? 0 : share->time;
	}
}

static void sum_up(run_amounts *amounts)
{
	struct amounts whole = { 0 };

	for (size_t i = 1; i < amounts->count; i++) {
		whole.of[MEASURE_SELF] += amounts->items[i].of[MEASURE_SELF];
		whole.preempted[MEASURE_SELF] += amounts->items[i].preempted[MEASURE_SELF];
		whole.of[MEASURE_CALLS] += amounts->items[i].of[MEASURE_CALLS];
	}
	whole.of[MEASURE_TOTAL] = whole.of[MEASURE_SELF];
	whole.preempted[MEASURE_TOTAL] = whole.preempted[MEASURE_SELF];
	amounts->items[0] = whole;
}

static bool add_run(struct series *series, const struct selection *run,
		    const struct function_identity *functions)
{
	vector_grow(&series->places, 1);
	vector_grow(&series->runs, series->runs.count + 1);

	struct counting counting = { series, functions, .amounts = &vector_last(&series->runs) };

	vector_grow(counting.amounts, series->places.count);
	vector_grow(&counting.nesting, series->places.count);
	vector_grow(&counting.blocked, series->places.count);
	vector_each(thread, &run->threads)
		count_thread(&counting, run, *thread);
	if (series->with_samples)
		split_by_samples(&counting, run);
	sum_up(counting.amounts);
	vector_deinit(&counting.nesting);
	vector_deinit(&counting.blocked);
	vector_deinit(&counting.stack);
	series->cells += series->places.count;
	return (series->places.count <= MAX_PLACES && series->cells <= MAX_CELLS) ||
	       fail("%s %s in %s run%s are too many to compare; choose fewer with --depth or --filter",
		    count_text(series->places.count - 1).text,
		    series->by_path ? "call paths" : "functions",
		    count_text(series->runs.count).text, plural(series->runs.count));
}

static void add_overhead(struct overhead *sum, struct overhead more)
{
	sum->span += more.span;
	sum->tracer += more.tracer;
	sum->error += more.error;
	sum->is_known |= more.is_known;
	sum->is_uncertain |= more.is_uncertain;
}

bool series_add(struct series *series, struct selection *selection)
{
	selection_deinit(&series->latest);
	series->latest = *selection;
	series->latest.with_waits = selection->has_waits;
	*selection = (struct selection){ 0 };
	series->with_samples &= time_counter(series->latest.trace) != 0;
	if (series->with_samples)
		selection_include_samples(&series->latest);

	const struct selection *whole = &series->latest;
	AUTO_FREE struct function_identity *functions =
		identify_functions(&series->identities, whole->trace, &whole->names);
	AUTO_RUNS runs;

	runs_init(&runs, whole);
	for (size_t i = 0; i < runs.count; i++) {
		struct selection run = selection_of_run(whole, &runs, i);

		if (!add_run(series, &run, functions))
			return false;
	}
	add_overhead(&series->overhead, overhead_of(whole));
	series->has_gaps |= !whole->trace->complete || total_lost(whole->trace->end);

	const struct trace_gap *cut = gap_that_cut(whole->trace);

	if (cut)
		series->cut = gap_phrase(cut->cause);
	return true;
}

void series_deinit(struct series *series)
{
	identities_deinit(&series->identities);
	vector_deinit(&series->places);
	map_deinit(&series->by_parent_and_identity);
	vector_each(run, &series->runs)
		vector_deinit(run);
	vector_deinit(&series->runs);
	selection_deinit(&series->latest);
}

double series_preempted_share(const struct series *series)
{
	double preempted = 0, time = 0;

	vector_each(run, &series->runs) {
		preempted += (double)run->items[0].preempted[MEASURE_TOTAL];
		time += (double)run->items[0].of[MEASURE_TOTAL];
	}
	return time > 0 ? preempted / time : 0;
}
