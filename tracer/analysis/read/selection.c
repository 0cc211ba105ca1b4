#include "analysis/read/selection.h"

#include <assert.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/capabilities.h"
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

		const bool has_samples = wanted && trace->events.items[thread].samples.count;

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

	if (!request->samples || request->no_samples || !trace_is_sampled(trace))
		return true;
	selection->counter = time_counter(trace)			      ?:
				     request->samples == SAMPLES_OF_ANY_EVENT ? 1 :
			     request->samples == SAMPLES_OF_TIME_OR_FAULTS ? fault_counter(trace) :
									     0;
	for (uint32_t i = 1; name && i < trace->counters.count; i++) {
		const char *known = trace->counters.items[i].name;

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

bool selection_init(struct selection *selection, struct trace *trace,
		    struct selection_request *request)
{
	struct rules *rules = &request->rules;

	*selection = (struct selection){ .trace = trace,
					 .depth = rules->depth ?: DEPTH_UNLIMITED,
					 .filters = request->words ?: NEW(char *) };
	request->words = NULL;
	selection->has_waits = trace_has_waits(trace) && !request->no_waits;
	if (request->time == TIME_CPU && request->no_waits)
		return fail("--time cpu cannot go with --no-sched or --no-event");
	if (!require_for_request(selection, request) || !choose_counter(selection, request) ||
	    !choose_threads(selection, &request->tids))
		return false;
	names_init(&selection->names, trace, request->demangling);

	uint64_t last = find_span(trace, &selection->origin);

	selection->clock =
		(struct clock_choice){ 1, request->compensates, request->time == TIME_CPU };
	if (request->compensates && !calibration_error(trace))
		warning("%s does not say what its hooks cost, so only the tracer's pauses are taken out",
			trace->path);
	if (!rules_need_filter(rules) && !request->range.text && !selection_is_retimed(selection))
		return true;
	selection->setup = NEW(struct filter_setup);
	filter_setup_init(selection->setup, rules);
	if (request->range.text)
		set_window(selection, &request->range, last);
	apply_rules_to_trace(selection->setup, rules, trace, &selection->names);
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
	trace_close(selection->trace);
}

void selection_reader_init(struct selection_reader *reader, const struct selection *selection,
			   uint32_t thread, unsigned flags)
{
	const struct filter_setup *setup = selection->setup;
	/* On another clock, a block's times are known only by reading all before it. */
	uint64_t from = setup && !selection_is_retimed(selection) ? setup->from : 0;

	assert(!selection->trace->is_aggregate);
	*reader = (struct selection_reader){ selection, .flags = flags };
	reader_init(&reader->reader, selection->trace, thread,
		    setup ? DEPTH_UNLIMITED : selection->depth);
	if (flags & READ_ANNOTATIONS)
		reader->reader.annotations = &reader->annotations;
	if (setup) {
		filter_init(&reader->filter, setup, thread, selection->depth,
			    flags & READ_ANNOTATIONS);
		reader_skip_to(&reader->reader, from);
	}
	/*
	 * No hook's cost is taken out of a wait, so the retimer needs the waits even if the caller
	 * does not.
	 */
	if (selection->has_waits && (flags & READ_WAITS || selection_is_retimed(selection)))
		wait_merger_init(&reader->merger, selection->trace, thread, from);
	retimer_init(&reader->retimer, selection->trace, thread, &selection->clock);
	reader->reader.with_marks = flags & READ_MARKS;
	reader->reader.with_tracer_work = selection->clock.compensates;
}

void selection_reader_deinit(struct selection_reader *reader)
{
	wait_merger_deinit(&reader->merger);
	retimer_deinit(&reader->retimer);
	filter_deinit(&reader->filter);
	reader_deinit(&reader->reader);
	vector_deinit(&reader->annotations);
}

static void feed_filter(struct selection_reader *reader, struct event *events, size_t count)
{
	struct event retimed[EVENT_BATCH + RETIME_SLACK];

	if (selection_is_retimed(reader->selection)) {
		count = retime(&reader->retimer, events, count, retimed);
		events = retimed;
		if (reader->selection->has_waits && !(reader->flags & READ_WAITS))
			count = drop_waits(events, count);
	}
	clip_waits(events, count, MIN(reader->filter.setup->until, reader->filter.setup->finish));
	filter_feed(&reader->filter, events, count,
		    cursor_over(reader->annotations.items, reader->annotations.count));
}

size_t selection_read_sites(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	struct filter *filter = &reader->filter;
	size_t count;

	if (!filter->setup)
		return wait_merger_next(&reader->merger, &reader->reader, events);
	while (!(count = filter_take(filter, events, &reader->annotations)) && !filter->ended &&
	       (count = wait_merger_next(&reader->merger, &reader->reader, events)))
		feed_filter(reader, events, count);
	return count;
}

size_t selection_read_as(struct selection_reader *reader, const uint32_t *by_site,
			 struct event events[EVENT_BATCH])
{
	size_t count = selection_read_sites(reader, events);

	for (struct event *event = events; event < events + count; event++)
		if (likely(!(event->flags & EVENT_PAUSE)))
			event->site = by_site[event->site];
	return count;
}
