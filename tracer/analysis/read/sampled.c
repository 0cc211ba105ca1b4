#include "analysis/read/sampled.h"

#include <sys/param.h>

#include "analysis/read/raw_window.h"
#include "base/error.h"
#include "base/text.h"

void sample_reader_init(struct sample_reader *reader, const struct selection *selection)
{
	*reader =
		(struct sample_reader){ .count = 1, .chosen = selection, .selection = *selection };
	reader->drops_tracer = selection->clock.compensates && calibration_error(selection->trace);
	reader->selection.timeline = (struct clock_choice){ 0 };
}

static void open_thread(struct sample_reader *reader, uint32_t thread)
{
	const struct selection *selection = &reader->selection;

	if (selection->setup) {
		reader->setup = *reader->chosen->setup;
		reader->selection.setup = &reader->setup;
		if (selection_is_retimed(reader->chosen))
			find_raw_window(reader->chosen, thread, &reader->setup.from,
					&reader->setup.until);
	}
	sideband_reader_init(&reader->samples, selection->trace,
			     &selection->trace->events.items[thread].samples);
	selection_reader_init(&reader->shown, selection, thread, 0);
	reader_init(&reader->outermost, selection->trace, thread, 1);
	reader->shown_queue.next = reader->shown_queue.count = 0;
	reader->outermost_queue.next = reader->outermost_queue.count = 0;
	reader->shown_queue.ended = reader->outermost_queue.ended = false;
	reader->stack.count = reader->unchanged = reader->next_toggle = 0;
	reader->is_in_call = false;
	reader->is_on = !selection->setup || !selection->setup->starts_off;
	reader->is_reading = true;
}

static void close_thread(struct sample_reader *reader)
{
	if (!reader->is_reading)
		return;
	sideband_reader_deinit(&reader->samples);
	selection_reader_deinit(&reader->shown);
	reader_deinit(&reader->outermost);
	reader->is_reading = false;
}

void sample_reader_deinit(struct sample_reader *reader)
{
	close_thread(reader);
	vector_deinit(&reader->stack);
	vector_deinit(&reader->frames);
	vector_deinit(&reader->paths);
	free(reader->images);
}

/* Whether the queue has an event, once it is refilled if need be. */
static bool has_event(struct sample_reader *reader, struct event_queue *queue)
{
	if (queue->next == queue->count && !queue->ended) {
		queue->next = 0;
		queue->count = queue == &reader->shown_queue ?
				       selection_read_sites(&reader->shown, queue->events) :
				       reader_next(&reader->outermost, queue->events);
		queue->ended = !queue->count;
	}
	return !queue->ended;
}

/* Entries and exits alternate unpredictably, so this has no branch between them. */
static void follow_shown_calls(struct sample_reader *reader, uint64_t time)
{
	struct event_queue *queue = &reader->shown_queue;

	while (has_event(reader, queue) && queue->events[queue->next].time <= time) {
		vector_reserve(&reader->stack, EVENT_BATCH);

		const struct event *event = queue->events + queue->next;
		const struct event *end = queue->events + queue->count;
		uint32_t *sites = reader->stack.items;
		size_t depth = reader->stack.count, least = reader->unchanged;

		for (; event < end && event->time <= time; event++) {
			if (unlikely(event->flags & EVENT_PAUSE))
				continue;
			sites[depth] = event->site;
			depth += 1 - 2 * (size_t)(event->site == 0);
			least = MIN(least, depth);
		}
		queue->next = (size_t)(event - queue->events);
		reader->stack.count = depth;
		reader->unchanged = least;
	}
}

static bool is_in_any_call(struct sample_reader *reader, uint64_t time)
{
	struct event_queue *queue = &reader->outermost_queue;

	for (; has_event(reader, queue) && queue->events[queue->next].time <= time; queue->next++)
		if (!(queue->events[queue->next].flags & EVENT_PAUSE))
			reader->is_in_call = queue->events[queue->next].site;
	return reader->is_in_call;
}

static bool is_tracing_on(struct sample_reader *reader, uint64_t time)
{
	const struct filter_setup *setup = reader->selection.setup;
	uint64_t finish = FILTER_FOREVER;

	while (reader->next_toggle < setup->toggles.count &&
	       setup->toggles.items[reader->next_toggle].time <= time)
		reader->is_on = setup->toggles.items[reader->next_toggle++].on;
	vector_each(run, &setup->finishes)
		if (run->run_start <= time)
			finish = run->time;
	return reader->is_on && time <= finish;
}

static const struct trace_site *innermost_site(const struct sample_reader *reader)
{
	return &reader->selection.trace->sites.items[sample_reader_site(reader)];
}

/* Lists the native frames within the innermost traced call, from the inside. */
static void list_frames(struct sample_reader *reader, uint32_t address)
{
	const struct selection *selection = &reader->selection;
	const uint64_t style = innermost_site(reader)->style;
	const bool is_in_python = style == HOOK_PYTHON || style == HOOK_BUILTIN;
	const size_t most = style == HOOK_SYSCALL ? 1 : MAX_SAMPLE_FRAMES;

	reader->frames.count = 0;
	do {
		const uint32_t number = selection->names.by_address[address];
		const struct logical_function *function = &selection->names.functions.items[number];
		const bool is_interpreter =
			is_in_python &&
			text_starts_with(function->name, "_PyEval_EvalFrameDefault");

		if (reader->stack.count &&
		    (is_timed(function) || (is_interpreter && reader->frames.count)))
			break;
		vector_push(&reader->frames, number);
		address =
			is_interpreter ?
				0 :
				(uint32_t)selection->trace->sampled_addresses.items[address].caller;
	} while (address && reader->frames.count < most);
}

/*
 * Turns the frames round, and applies the filters as to calls. Returns false if -F or -C is given,
 * and no call or frame meets it.
 */
static bool filter_frames(struct sample_reader *reader)
{
	const struct selection *selection = &reader->selection;
	uint32_t *frames = reader->frames.items;
	const size_t count = reader->frames.count;
	const uint32_t needed =
		selection->setup && !reader->stack.count ?
			selection->setup->actions & (ACTION_FILTER | ACTION_CALLER) :
			0;
	uint32_t seen = 0;
	size_t kept = 0, called = 0;

	for (size_t i = 0; i < count / 2; i++) {
		const uint32_t inner = frames[i];

		frames[i] = frames[count - 1 - i];
		frames[count - 1 - i] = inner;
	}
	/* A library call shares its node with the frame that it made. */
	for (size_t i = count && frames[0] == selection->names.by_site[sample_reader_site(reader)];
	     i < count; i++) {
		const uint32_t actions = selection_sampled_actions(selection, frames[i]);

		if (actions & ACTION_NOTRACE)
			break;
		seen |= actions;
		if (!(actions & ACTION_HIDE) && !(needed & ~seen & ACTION_FILTER))
			frames[kept++] = frames[i];
		called = actions & ACTION_CALLER ? kept : called;
	}
	/* No limit on the depth hides the first of them. */
	reader->frames.count =
		MIN(needed & ACTION_CALLER ? called : kept,
		    MAX(selection->depth - MIN(selection->depth, reader->stack.count), 1));
	return !(needed & ~seen);
}

/* Sets the frames, and says whether to keep the sample. */
static bool take_frames(struct sample_reader *reader, const struct sample *sample)
{
	const struct filter_setup *setup = reader->selection.setup;

	list_frames(reader, sample->sampled_address);

	const bool is_chosen = filter_frames(reader);

	if (reader->stack.count || !setup)
		return true;
	return is_chosen && reader->frames.count && is_tracing_on(reader, sample->time) &&
	       (setup->actions & (ACTION_FILTER | ACTION_CALLER) ||
		!is_in_any_call(reader, sample->time));
}

/* Such a call is itself what blocks, so it keeps that time. */
static bool blocks_by_itself(const struct trace_site *site)
{
	return site->style == HOOK_LIBRARY || site->style == HOOK_BUILTIN ||
	       site->style == HOOK_SYSCALL;
}

static bool next_of_thread(struct sample_reader *reader, struct sample *sample)
{
	const struct filter_setup *setup = reader->selection.setup;
	const struct trace_sampled_address *sampled_addresses =
		reader->selection.trace->sampled_addresses.items;
	const struct trace_counter *counters = reader->selection.trace->counters.items;

	while (sample_take(&reader->samples, setup ? setup->from : 0, sample) &&
	       (!setup || sample->time <= setup->until)) {
		if (sampled_addresses[sample->sampled_address].flags & ADDRESS_IN_TRACER &&
		    (reader->drops_tracer || counters[sample->counter].flags & COUNTER_IS_FAULTS))
			continue;
		follow_shown_calls(reader, sample->time);
		if (counters[sample->counter].flags & COUNTER_IS_BLOCKED &&
		    (!reader->selection.has_waits || reader->selection.clock.cpu_only ||
		     blocks_by_itself(innermost_site(reader))))
			continue;
		if (take_frames(reader, sample))
			return true;
	}
	return false;
}

static void set_stack(struct sample_reader *reader, uint32_t path)
{
	const struct shown_path *paths = reader->paths.items;
	size_t depth = 0;

	for (uint32_t outer = path; outer; outer = paths[outer].parent)
		depth++;
	reader->stack.count = reader->unchanged = 0;
	vector_grow(&reader->stack, depth);
	for (; path; path = paths[path].parent)
		reader->stack.items[--depth] = paths[path].site;
}

static bool next_of_aggregate(struct sample_reader *reader, uint32_t thread, struct sample *sample)
{
	const struct trace *trace = reader->selection.trace;
	const struct thread_events *stored = &trace->events.items[thread];

	if (!reader->next_sum && stored->path_samples.count) {
		vector_deinit(&reader->paths);
		free(reader->images);
		reader->images = NEW_ARRAY(uint32_t, stored->paths.count);
		reader->paths = aggregate_paths_with_images(reader->chosen, thread, reader->images);
	}
	while (reader->next_sum < stored->path_samples.count) {
		const struct path_samples *sum = &stored->path_samples.items[reader->next_sum++];

		if (!reader->images[sum->path] ||
		    (reader->drops_tracer &&
		     trace->sampled_addresses.items[sum->sampled_address].flags &
			     ADDRESS_IN_TRACER))
			continue;
		set_stack(reader, reader->images[sum->path]);
		reader->count = sum->count;
		*sample = (struct sample){ 0, (uint32_t)sum->sampled_address, clock_counter(trace),
					   sum->weight };
		list_frames(reader, sample->sampled_address);
		filter_frames(reader);
		return true;
	}
	reader->next_sum = 0;
	return false;
}

bool sample_reader_next(struct sample_reader *reader, struct sample *sample)
{
	const struct selection *selection = &reader->selection;

	reader->unchanged = reader->stack.count;
	for (; reader->thread < selection->threads.count; reader->thread++) {
		uint32_t thread = selection->threads.items[reader->thread];

		if (next_of_aggregate(reader, thread, sample))
			return true;
		if (!selection->trace->events.items[thread].samples.count)
			continue;
		if (!reader->is_reading)
			open_thread(reader, thread);
		if (next_of_thread(reader, sample))
			return true;
		close_thread(reader);
	}
	return false;
}
