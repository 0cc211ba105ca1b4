#include "export/slices.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/marks.h"
#include "view/values.h"

const char *const category_names[CATEGORIES] = {
	[CATEGORY_LIBRARY] = "library", [CATEGORY_PYTHON] = "python",
	[CATEGORY_SYSCALL] = "syscall", [CATEGORY_WAIT] = "wait",
	[CATEGORY_REGION] = "region",	[CATEGORY_MARK] = "mark",
	[CATEGORY_TASK] = "task",
};

/* The first two are uftrace's, for the sake of scripts that read its JSON. */
const char *const detail_names[DETAILS] = {
	[DETAIL_ARGUMENTS] = "arguments",   [DETAIL_RESULT] = "retval",
	[DETAIL_START] = "start",	    [DETAIL_END] = "end",
	[DETAIL_DEEPER] = "calls_left_out", [DETAIL_TASK] = "task",
};

static const char *const pause_names[PAUSE_KINDS] = {
	[PAUSE_FOR_RECORDER] = "<waiting for the recorder>",
	[PAUSE_IN_TRACER] = TRACER_NAME,
	[PAUSE_BLOCKED] = "<blocked>",
	[PAUSE_PREEMPTED] = "<preempted>",
};

static void make_names(struct slices *slices)
{
	static const enum category by_style[HOOK_STYLES] = {
		[HOOK_LIBRARY] = CATEGORY_LIBRARY, [HOOK_PYTHON] = CATEGORY_PYTHON,
		[HOOK_BUILTIN] = CATEGORY_PYTHON,  [HOOK_SYSCALL] = CATEGORY_SYSCALL,
		[HOOK_REGION] = CATEGORY_REGION,
	};
	const struct names *names = &slices->selection->names;
	AUTO_FREE uint8_t *styles = hook_styles_of(slices->selection);

	for (size_t i = 0; i < names->functions.count; i++)
		vector_push(&slices->names, (struct slice_name){ names->functions.items[i].label,
								 by_style[styles[i]] });
	for (int kind = 0; kind < PAUSE_KINDS; kind++)
		vector_push(&slices->names,
			    (struct slice_name){ pause_names[kind], CATEGORY_WAIT });
}

void slices_init(struct slices *slices, const struct selection *selection)
{
	bool is_depth_chosen = selection->depth != DEPTH_UNLIMITED;

	*slices = (struct slices){
		.selection = selection,
		.max_levels = MAX(MAX_SLICE_LEVELS, is_depth_chosen ? selection->depth : 0),
	};
	slices->tracks = tracks_of(selection);
	make_names(slices);
	census_init(&slices->census);
}

static void stop_reading(struct slices *slices)
{
	if (slices->is_reading)
		selection_reader_deinit(&slices->reader);
	slices->is_reading = false;
}

void slices_deinit(struct slices *slices)
{
	stop_reading(slices);
	tracks_deinit(&slices->tracks);
	caveats_deinit(&slices->caveats);
	vector_deinit(&slices->names);
	vector_deinit(&slices->edges);
	vector_deinit(&slices->stack);
	vector_deinit(&slices->details);
}

void slices_start_track(struct slices *slices, const struct track *track)
{
	stop_reading(slices);
	selection_reader_init(&slices->reader, slices->selection, track->thread, READ_ALL);
	slices->is_reading = true;
	slices->now = 0;
}

static void release_wait(struct slices *slices)
{
	uint32_t name = (uint32_t)slices->selection->names.functions.count + slices->wait.kind;

	if (slices->wait.end > slices->wait.start) {
		vector_push(&slices->edges,
			    (struct edge){ slices->wait.start, name, .begins = true });
		vector_push(&slices->edges, (struct edge){ slices->wait.end, .name = name });
		slices->now = slices->wait.end;
		slices->census.waits++;
	}
	slices->wait.start = slices->wait.end = 0;
}

static void take_pause(struct slices *slices, const struct event *event, uint64_t end)
{
	enum pause_kind kind = event_pause_kind(event);
	uint64_t start = end - MIN(end, event->paused);

	if (!slices->stack.count)
		return;
	if (slices->wait.end && slices->wait.kind == kind && start <= slices->wait.end) {
		slices->wait.end = MAX(slices->wait.end, end);
		return;
	}
	/* A wait for the recorder is off the CPU too, and is not shown twice. */
	slices->wait.end = MIN(slices->wait.end, start);
	release_wait(slices);
	slices->wait.start = MAX(start, slices->now);
	slices->wait.end = end;
	slices->wait.kind = kind;
}

static void take_mark(struct slices *slices, struct cursor bytes, uint64_t time)
{
	AUTO_FREE char *text = mark_text(bytes);

	release_wait(slices);
	slices->now = MAX(time, slices->now);
	vector_push(&slices->edges, (struct edge){ slices->now, MARK_NAME,
						   .details = (uint32_t)slices->details.count });
	put_counted(&slices->details, text, strlen(text));
}

static const char *ending_of(uint32_t flags)
{
	if (flags & EVENT_CLIPPED)
		return "clipped";
	if (flags & EVENT_UNFINISHED)
		return "unfinished";
	if (flags & EVENT_SUSPENDED)
		return "suspended";
	return flags & EVENT_INFERRED ? "inferred" : NULL;
}

static void put_detail(byte_buffer *details, enum detail kind, const char *text)
{
	if (!text)
		return;
	vector_push(details, (uint8_t)kind);
	put_counted(details, text, strlen(text));
}

static void put_values(byte_buffer *details, enum detail kind, struct cursor items)
{
	size_t before = details->count;
	bool any;

	vector_push(details, (uint8_t)kind);

	size_t start = begin_counted(details);

	if (kind == DETAIL_ARGUMENTS) {
		vector_push(details, '(');
		any = put_arguments(details, items);
		vector_push(details, ')');
	} else {
		any = put_result(details, "", items);
	}
	end_counted(details, start);
	if (!any)
		details->count = before;
}

static uint32_t make_details(struct slices *slices, const struct event *event, struct cursor items)
{
	byte_buffer *details = &slices->details;
	size_t at = details->count, start = begin_counted(details);

	if (event->site) {
		const struct coroutine_entry coroutine = coroutine_of(items);
		AUTO_FREE char *task =
			coroutine.task ? text_format("%" PRIu64, coroutine.task) : NULL;

		put_values(details, DETAIL_ARGUMENTS, items);
		put_detail(details, DETAIL_START,
			   event->flags & EVENT_RESUMED || coroutine.is_resumption ? "resumed" :
										     NULL);
		put_detail(details, DETAIL_TASK, task);
	} else {
		put_values(details, DETAIL_RESULT, items);
		put_detail(details, DETAIL_END, ending_of(event->flags));
		if (slices->calls_too_deep)
			put_detail(details, DETAIL_DEEPER, count_text(slices->calls_too_deep).text);
		slices->all_calls_too_deep += slices->calls_too_deep;
		slices->calls_too_deep = 0;
	}
	if (details->count == start)
		return 0;
	end_counted(details, start);
	return (uint32_t)at;
}

/* Whether the event is of a call beyond the last level. */
static bool pass_over_deep_call(struct slices *slices, const struct event *event)
{
	if (event->site) {
		slices->levels_too_deep++;
		slices->calls_too_deep += !(event->flags & EVENT_RESUMED);
		return true;
	}
	if (!slices->levels_too_deep)
		return false;
	slices->levels_too_deep--;
	return true;
}

static inline void take_event(struct slices *slices, const struct event *event,
			      struct cursor *batch)
{
	uint64_t time = event->time - MIN(event->time, slices->selection->origin);
	struct cursor items = annotations_of(event, batch);
	uint32_t details = 0;

	if (unlikely(event->flags & EVENT_PAUSE)) {
		if (event->flags & EVENT_MARK)
			take_mark(slices, items, time);
		else
			take_pause(slices, event, time);
		return;
	}
	if (unlikely(slices->stack.count == slices->max_levels) &&
	    pass_over_deep_call(slices, event))
		return;
	if (unlikely(slices->wait.end))
		release_wait(slices);
	if (unlikely(event->flags | slices->calls_too_deep))
		details = make_details(slices, event, items);
	slices->now = time = MAX(time, slices->now);

	struct edge edge = { time, event->site, event->site, .details = details };

	if (event->site) {
		const struct coroutine_entry coroutine = coroutine_of(items);
		const size_t level =
			unlikely(coroutine.task) ?
				task_tracks_enter(&slices->tasks, coroutine, edge, &slices->edges) :
				0;

		vector_push(&slices->stack, (struct open_slice){ time, edge.name, (uint32_t)level,
								 coroutine.task });
		slices->deepest = MAX(slices->deepest, slices->stack.count);
	} else {
		const struct open_slice *slice = &slices->stack.items[--slices->stack.count];

		edge.name = slice->name;
		census_add(&slices->census, time - slice->start);
		if (unlikely(slice->task))
			task_tracks_leave(&slices->tasks, slice->task, slice->level,
					  event->flags & EVENT_SUSPENDED, time, &slices->edges);
	}
	vector_push(&slices->edges, edge);
}

bool slices_next(struct slices *slices)
{
	static const struct event unfinished = { .flags = EVENT_UNFINISHED };
	struct event events[EVENT_BATCH];
	size_t count =
		slices->is_reading && !output.closed ? selection_read(&slices->reader, events) : 0;
	const byte_buffer *annotations = &slices->reader.annotations;
	struct cursor batch = cursor_over(annotations->items, annotations->count);

	slices->edges.count = slices->details.count = 0;
	vector_push(&slices->details, 0);
	for (const struct event *event = events; event < events + count; event++)
		take_event(slices, event, &batch);
	if (count)
		return true;
	stop_reading(slices);
	task_tracks_end(&slices->tasks,
			(struct edge){ slices->now, .details = make_details(slices, &unfinished,
									    (struct cursor){ 0 }) },
			&slices->edges);
	return slices->edges.count;
}

void slices_finish(struct slices *slices, uint64_t max_slices)
{
	const struct selection *selection = slices->selection;
	const uint64_t deep = slices->all_calls_too_deep;
	caveat_list *caveats = &slices->caveats;

	if (output.closed)
		return;
	if (deep)
		add_remark(
			caveats,
			"left out %s nested over %s deep, which Perfetto would misplace; a greater -D keeps more",
			counted(deep, "call").text, count_text(slices->max_levels).text);
	if (slices->deepest > MAX_SLICE_LEVELS)
		add_remark(caveats, "calls nest %s deep, and Perfetto may misplace those beyond %d",
			   count_text(slices->deepest).text, MAX_SLICE_LEVELS);
	vector_each(caveat, caveats)
		warning("%s", caveat->text);
	add_caveats(caveats, selection, SUMMARY_CAVEATS | CAVEAT_UNUSED_SAMPLES);
	vector_each(caveat, caveats)
		if (caveat->kind == CAVEAT_LOST_CALLS && caveat->note)
			warning("%s", caveat->note);
	if (selection->timeline.compensates)
		add_remark(caveats, "the tracer's time is taken out of each thread");
	if (selection->clock.cpu_only)
		add_remark(caveats, "time off the CPU is taken out of each thread");
	census_warn(&slices->census, max_slices);
}
