#include "analysis/read/selection.h"

#include <assert.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/capabilities.h"
#include "analysis/read/detours.h"
#include "analysis/read/trace_rules.h"
#include "base/text.h"
#include "base/units.h"

/* Finds the first and last times of all threads. */
static uint64_t find_span(const struct trace *trace, uint64_t *first)
{
	uint64_t last = 0, first_sample = UINT64_MAX;

	*first = UINT64_MAX;
	vector_each(thread, &trace->events) {
		if (thread->blocks.count) {
			*first = MIN(*first,
				     thread->blocks.items->summary.first_time * trace->time_unit);
			last = MAX(last, vector_last(&thread->blocks).summary.last_time *
						 trace->time_unit);
		}
		if (thread->samples.count) {
			first_sample = MIN(first_sample, thread->samples.items->summary.first_time *
								 trace->time_unit);
			last = MAX(last, vector_last(&thread->samples).summary.last_time *
						 trace->time_unit);
		}
	}
	*first = MIN(*first == UINT64_MAX ? first_sample : *first, last);
	return last;
}

static uint64_t time_of(const struct selection *selection, struct time_mark mark, uint64_t open)
{
	if (mark.kind == MARK_TIMESTAMP)
		return mark.ns - MIN(mark.ns, selection->trace->run->monotonic_start);
	return mark.kind == MARK_ELAPSED ? selection->origin + mark.ns : open;
}

static void set_window(struct selection *selection, const struct time_range *range, uint64_t last)
{
	struct filter_setup *setup = selection->setup;

	setup->from = time_of(selection, range->from, 0);
	setup->until = time_of(selection, range->until, FILTER_FOREVER);
	if (setup->from > MIN(last, setup->until) || setup->until < selection->origin)
		warning("-r '%s' holds none of the trace, which spans 0~%s%s", range->text,
			duration_text(last - selection->origin).text,
			range->from.kind == MARK_TIMESTAMP || range->until.kind == MARK_TIMESTAMP ?
				"; a number with no unit is a timestamp" :
				"");
}

static bool choose_threads(struct selection *selection, const tid_list *tids)
{
	const struct trace *trace = selection->trace;

	vector_each(tid, tids)
		if (!trace_has_tid(trace, *tid))
			return fail("%s has no thread %" PRIu64 "; 'ftr info' lists them",
				    trace->path, *tid);
	for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
		bool wanted = !tids->count;

		vector_each(tid, tids)
			wanted |= *tid == trace->threads.items[thread].tid;

		const bool has_samples = wanted && trace->events.items[thread].samples.count &&
					 trace_is_sampled(trace);

		selection->has_samples |= has_samples;
		if ((wanted && trace->events.items[thread].blocks.count) ||
		    (has_samples && selection->counter))
			vector_push(&selection->threads, thread);
	}
	return true;
}

static bool choose_counter(struct selection *selection, const struct selection_request *request)
{
	const char *name = request->counter;
	const struct trace *trace = selection->trace;
	AUTO_FREE byte_buffer names = { 0 };

	if (!request->samples || request->no_samples)
		return true;
	if (trace->counts_site)
		selection->counted_clock = clock_counter(trace);
	selection->hides_counted = request->samples == SAMPLES_OF_COUNTING;
	if (!trace_is_sampled(trace) || selection->hides_counted)
		return true;
	selection->counter = time_counter(trace)			      ?:
				     request->samples == SAMPLES_OF_ANY_EVENT ? 1 :
			     request->samples == SAMPLES_OF_TIME_OR_FAULTS ? fault_counter(trace) :
									     0;
	for (uint32_t i = 1; name && i < trace->counters.count; i++) {
		const char *known = trace->counters.items[i].name;

		if (!was_asked_for(trace, i))
			continue;
		selection->counter = i;
		if (!strcmp(known, name))
			return true;
		put_bytes(&names, ", ", i > 1 ? 2 : 0);
		put_bytes(&names, known, strlen(known));
	}
	vector_push(&names, '\0');
	return !name || fail("%s has no samples of '%s', only of %s", trace->path, name,
			     (char *)names.items);
}

static void choose_clocks(struct selection *selection, const struct selection_request *request)
{
	const struct trace *trace = selection->trace;

	selection->clock = (struct clock_choice){ 1, !request->no_compensation,
						  .cpu_only = request->time == TIME_CPU };
	selection->timeline = (struct clock_choice){ 1, request->compensates,
						     .cpu_only = request->time == TIME_CPU };
	vector_each(site, &trace->sites)
		selection->clock.has_untimed |= site->flags & SITE_UNTIMED;
	selection->timeline.has_untimed =
		selection->clock.has_untimed && selection_is_retimed(selection);
	if (request->compensates && !calibration_error(trace))
		warning("%s does not say what its hooks cost, so only the tracer's pauses are taken out",
			trace->path);
}

static uint64_t on_timeline(const struct selection *selection, uint32_t thread, uint64_t recorded)
{
	const struct read_plan plan = selection_plan_on(selection, &selection->timeline, 0);
	CLEANUP(clock_map_deinit) struct clock_map map;

	clock_map_init(&map, &(struct clock_choice){ .hook_share = 1 }, &plan, thread);
	return clock_map_time(&map, recorded);
}

/* By thread; empty if no start-up is to be dropped. */
static start_list find_starts(const struct selection *selection,
			      const struct selection_request *request)
{
	start_list starts = { 0 };

	if (!request->begins_at_script || request->range.text || request->rules.starts_off ||
	    rules_actions(&request->rules) & ACTIONS_TOGGLE || selection->trace->is_aggregate)
		return starts;
	vector_each(thread, &selection->threads) {
		const struct thread_events *events = &selection->trace->events.items[*thread];
		const uint64_t start = selection->trace->threads.items[*thread].script_start;

		if (events->blocks.count &&
		    start > events->blocks.items->summary.first_time * selection->trace->time_unit)
			vector_set(&starts, *thread,
				   selection_is_retimed(selection) ?
					   on_timeline(selection, *thread, start) :
					   start);
	}
	return starts;
}

bool selection_init(struct selection *selection, struct trace *trace,
		    struct selection_request *request)
{
	struct rules *rules = &request->rules;

	*selection = (struct selection){ .trace = trace,
					 .depth = rules->depth ?: DEPTH_UNLIMITED,
					 .filters = request->words ?: NEW(char *) };
	request->words = NULL;
	if (request->joins_coroutines) {
		selection->least_whole_time = rules->time;
		rules->time = 0;
	}
	if (rules_actions(rules) & ACTION_WEIGH) {
		selection->unit = rules->weighs_outermost ? UNIT_BYTES : UNIT_NUMBER;
		request->no_samples = request->no_compensation = request->no_waits = true;
	}
	selection->has_waits = trace_has_waits(trace) && !request->no_waits;
	if (request->time == TIME_CPU && request->no_waits)
		return fail("--time cpu cannot go with --no-sched or --no-event");
	if (!require_for_request(selection, request) || !choose_counter(selection, request) ||
	    !choose_threads(selection, &request->tids))
		return false;
	names_init(&selection->names, trace, request->demangling);

	uint64_t last = find_span(trace, &selection->origin);

	/*
	 * The times of gaps and snapshots are told as they happen, when no first event may be
	 * known.
	 */
	if (trace->run->is_origin && (trace->gaps.count > 1 || trace->run->snapshot.reason))
		selection->origin = 0;
	choose_clocks(selection, request);
	if (selection->unit != UNIT_TIME)
		selection->clock = selection->timeline;

	const start_list starts = find_starts(selection, request);

	if (rules_need_filter(rules) || request->range.text || selection_is_retimed(selection) ||
	    starts.count) {
		selection->setup = NEW(struct filter_setup);
		filter_setup_init(selection->setup, rules);
		selection->setup->starts = starts;
		if (request->range.text)
			set_window(selection, &request->range, last);
		if (!apply_rules_to_trace(selection->setup, rules, trace, &selection->names))
			return false;
		if (request->locates_calls && !trace->is_aggregate)
			add_detours(selection);
	}
	if (selection->clock.compensates && !request->no_samples)
		selection->corrector = corrector_create(selection);
	return true;
}

void selection_deinit(struct selection *selection)
{
	names_deinit(&selection->names);
	vector_deinit(&selection->threads);
	words_destroy(selection->filters);
	if (selection->setup)
		filter_setup_deinit(selection->setup);
	free(selection->setup);
	if (selection->rules)
		rules_deinit(selection->rules);
	free(selection->rules);
	corrector_destroy(selection->corrector);
	trace_close(selection->trace);
}

/* On another clock, a block's times are known only by reading all before it. */
static uint64_t start_of(const struct selection *selection)
{
	return selection->setup && !selection_is_retimed(selection) && !selection->setup->tests ?
		       selection->setup->from :
		       0;
}

static bool has_two_clocks(const struct selection *selection)
{
	return selection->clock.compensates != selection->timeline.compensates ||
	       selection->clock.has_untimed != selection->timeline.has_untimed;
}

static bool filters_by_time(const struct filter_setup *setup)
{
	return setup->time || setup->actions & ACTION_TIME || setup->from ||
	       setup->until != FILTER_FOREVER || setup->toggles.count || setup->finishes.count ||
	       setup->starts.count;
}

/* A filter cuts the depth by itself. */
struct read_plan selection_plan_on(const struct selection *selection,
				   const struct clock_choice *clock, unsigned flags)
{
	const bool has_tests = selection->setup && selection->setup->tests;
	const bool has_end = selection->setup && !selection_is_retimed(selection) && !has_tests;

	return (struct read_plan){ selection->trace,
				   *clock,
				   .from = start_of(selection),
				   .until = has_end ? selection->setup->until : FILTER_FOREVER,
				   .depth = selection->setup ? DEPTH_UNLIMITED : selection->depth,
				   .has_waits = selection->has_waits,
				   .with_waits = flags & READ_WAITS,
				   .with_annotations = flags & READ_ANNOTATIONS || has_tests,
				   .with_marks = flags & READ_MARKS };
}

struct read_plan selection_plan(const struct selection *selection, uint32_t thread, unsigned flags)
{
	struct read_plan plan = selection_plan_on(selection, &selection->clock, flags);

	assert(flags & (READ_DURATIONS | READ_SUMS));
	if (flags & READ_SUMS && selection->corrector)
		plan.corrections = corrections_for(selection->corrector, thread, &selection->clock);
	return plan;
}

size_t selection_threads_in_run(const struct selection *selection, size_t first)
{
	const uint32_t *threads = selection->threads.items + first;
	size_t count = 1;

	while (first + count < selection->threads.count &&
	       trace_threads_share_run(selection->trace, threads[0], threads[count]))
		count++;
	return count;
}

static struct clock_map *map_of(struct selection_reader *reader)
{
	if (!reader->map) {
		const struct read_plan plan =
			selection_plan(reader->selection, reader->thread,
				       READ_DURATIONS | (reader->flags & READ_SUMS));

		clock_map_init(reader->map = NEW(struct clock_map), &reader->selection->timeline,
			       &plan, reader->thread);
	}
	return reader->map;
}

void selection_reader_init(struct selection_reader *reader, const struct selection *selection,
			   uint32_t thread, unsigned flags)
{
	const struct filter_setup *setup = selection->setup;
	const bool leaves_timeline =
		(flags & READ_SUMS && selection->corrector) ||
		(flags & (READ_DURATIONS | READ_SUMS) && has_two_clocks(selection));
	/*
	 * Unless a filter needs the timeline's clock, one reading will do. A reader with no filter
	 * cannot split a batch of annotations.
	 */
	const bool is_direct =
		leaves_timeline && (setup ? !filters_by_time(setup) : !(flags & READ_ANNOTATIONS));
	const struct read_plan plan =
		is_direct ? selection_plan(selection, thread, flags) :
			    selection_plan_on(selection, &selection->timeline, flags);

	assert(!selection->trace->is_aggregate);
	*reader = (struct selection_reader){ selection, thread, flags,
					     .converts = leaves_timeline && !is_direct };
	event_stream_init(&reader->stream, &plan, thread);
	if (setup)
		filter_init(&reader->filter, setup, thread, selection->depth,
			    flags & READ_ANNOTATIONS);
}

void selection_reader_deinit(struct selection_reader *reader)
{
	if (reader->map)
		clock_map_deinit(reader->map);
	free(reader->map);
	event_stream_deinit(&reader->stream);
	if (reader->filter.unjudged_site) {
		const struct names *names = &reader->selection->names;

		log_drop_repeats();
		warning(UNJUDGED_WARNING,
			names->functions.items[names->by_site[reader->filter.unjudged_site]].label);
	}
	filter_deinit(&reader->filter);
	vector_deinit(&reader->annotations);
}

static size_t read_filtered(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	const byte_buffer *annotations = &reader->stream.reader.annotations;
	struct event unfiltered[RETIMED_BATCH];
	struct filter *filter = &reader->filter;
	size_t count, read;

	while (!(count = filter_take(filter, events, &reader->annotations)) && !filter->ended &&
	       (read = event_stream_next(&reader->stream, unfiltered))) {
		clip_waits(unfiltered, read, MIN(filter->setup->until, filter->setup->finish));
		filter_feed(filter, unfiltered, read,
			    cursor_over(annotations->items, annotations->count));
	}
	return count;
}

/* Weights take the place of time, so that all that sums time sums them. */
static size_t read_weighed(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	size_t kept = 0;

	for (size_t count; !kept && (count = read_filtered(reader, events));) {
		for (const struct event *event = events; event < events + count; event++) {
			if (event->flags & EVENT_PAUSE) {
				reader->weight += event_pause_kind(event) == PAUSE_OF_WEIGHT ?
							  event->paused :
							  0;
				continue;
			}
			events[kept] = *event;
			events[kept++].time = reader->weight;
		}
	}
	return kept;
}

static size_t read_recorded(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	const byte_buffer *annotations = &reader->stream.reader.annotations;
	const size_t count = event_stream_next(&reader->stream, events);

	reader->annotations.count = 0;
	vector_append(&reader->annotations, annotations->items, annotations->count);
	return count;
}

static size_t read_retimed(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	struct event retimed[RETIMED_BATCH];
	size_t count = reader->spilt_count;

	memcpy(retimed, reader->spilt, sizeof(reader->spilt));
	count = count ?: event_stream_next(&reader->stream, retimed);
	reader->spilt_count = count - MIN(count, EVENT_BATCH);
	memcpy(reader->spilt, retimed + EVENT_BATCH, reader->spilt_count * sizeof(*retimed));
	memcpy(events, retimed, (count - reader->spilt_count) * sizeof(*retimed));
	return count - reader->spilt_count;
}

size_t selection_read_sites(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	if (reader->selection->unit != UNIT_TIME)
		return read_weighed(reader, events);

	const size_t count = reader->filter.setup ? read_filtered(reader, events) :
			     clock_is_recorded(&reader->stream.reader.plan.clock) ?
						    read_recorded(reader, events) :
						    read_retimed(reader, events);

	if (reader->converts)
		clock_map_convert(map_of(reader), events, count);
	return count;
}

uint64_t selection_duration_time(struct selection_reader *reader, uint64_t time)
{
	assert(!(reader->flags & (READ_DURATIONS | READ_SUMS)));
	return has_two_clocks(reader->selection) ? clock_map_time(map_of(reader), time) : time;
}

uint64_t selection_wait_duration(struct selection_reader *reader, struct event wait)
{
	if (has_two_clocks(reader->selection))
		clock_map_convert(map_of(reader), &wait, 1);
	return wait.paused;
}

size_t selection_read(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	const uint32_t *by_site = reader->selection->names.by_site;
	size_t count = selection_read_sites(reader, events);

	for (struct event *event = events; event < events + count; event++)
		if (likely(!(event->flags & EVENT_PAUSE)))
			event->site = by_site[event->site];
	return count;
}
