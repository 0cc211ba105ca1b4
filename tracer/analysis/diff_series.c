#include "analysis/diff_series.h"

#include "analysis/runs.h"
#include "base/text.h"
#include "base/units.h"

/* Compression lets a tiny file hold a vast tree. These keep a comparison within about 2 GB. */
#define MOST_PLACES 2000000
#define MOST_CELLS 30000000

struct open_call {
	uint64_t start, preempted_before;
	uint32_t place, identity;
};

struct counting {
	struct series *series;
	const struct routine_identity *routines;
	run_amounts *amounts;
	uint64_t preempted; /* so far */
	VECTOR(uint32_t) nesting; /* how many calls are open in each place */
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
	uint32_t place = map_get(&series->by_parent_and_identity, place_key(parent, identity));

	if (likely(place))
		return place;
	place = (uint32_t)series->places.count;
	vector_push(&series->places, (struct place){ parent, identity });
	map_put(&series->by_parent_and_identity, place_key(parent, identity), place);
	vector_cover(counting->amounts, series->places.count);
	vector_cover(&counting->nesting, series->places.count);
	return place;
}

static void count_entry(struct counting *counting, const struct event *event)
{
	const struct routine_identity *routine = &counting->routines[event->site];
	struct open_call caller = vector_last(&counting->stack);
	bool goes_on = routine->is_piece && routine->number == caller.identity;
	uint32_t parent = counting->series->by_path ? caller.place : 0;
	uint32_t place = goes_on ? caller.place : find_place(counting, parent, routine->number);

	counting->amounts->items[place].of[MEASURE_CALLS] +=
		!goes_on && !(event->flags & EVENT_RESUMED);
	counting->nesting.items[place]++;
	vector_push(&counting->stack,
		    (struct open_call){ event->time, counting->preempted, place, routine->number });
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

static void count_thread(struct counting *counting, const struct selection *selection,
			 uint32_t thread)
{
	struct event events[EVENT_BATCH];
	struct selection_reader reader;

	counting->stack.count = 0;
	vector_cover(&counting->stack, 1);
	selection_reader_init(&reader, selection, thread);
	for (size_t count; counting->series->places.count <= MOST_PLACES &&
			   (count = selection_read(&reader, events));) {
		for (const struct event *event = events; event < events + count; event++) {
			if (unlikely(event->flags & EVENT_PAUSE))
				counting->preempted += event_pause_kind(event) == PAUSE_PREEMPTED ?
							       event->paused :
							       0;
			else if (event->site)
				count_entry(counting, event);
			else
				count_exit(counting, event->time);
		}
	}
	selection_reader_deinit(&reader);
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
		    const struct routine_identity *routines)
{
	vector_cover(&series->places, 1);
	vector_cover(&series->runs, series->runs.count + 1);

	struct counting counting = { series, routines, .amounts = &vector_last(&series->runs) };

	vector_cover(counting.amounts, series->places.count);
	vector_cover(&counting.nesting, series->places.count);
	vector_each(thread, &run->threads)
		count_thread(&counting, run, *thread);
	sum_up(counting.amounts);
	vector_deinit(&counting.nesting);
	vector_deinit(&counting.stack);
	series->cells += series->places.count;
	return (series->places.count <= MOST_PLACES && series->cells <= MOST_CELLS) ||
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

	const struct selection *whole = &series->latest;
	AUTO_FREE struct routine_identity *routines =
		identify_routines(&series->identities, whole->trace, &whole->names);
	AUTO_RUNS runs;

	runs_init(&runs, whole);
	for (size_t i = 0; i < runs.count; i++) {
		struct selection run = selection_of_run(whole, &runs, i);

		if (!add_run(series, &run, routines))
			return false;
	}
	add_overhead(&series->overhead, overhead_of(whole));
	series->has_gaps |= !whole->trace->complete || total_lost(whole->trace->end);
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
