#include "view/replay.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/read/marks.h"
#include "analysis/read/repeats.h"
#include "analysis/read/timeline.h"
#include "base/map.h"
#include "view/heading.h"
#include "view/margin.h"
#include "view/stacks.h"
#include "view/values.h"

/* Longer lines are made anew each time. */
#define MAX_KNOWN_LINE 1024
/* A line has at most this much beside its name and its comment. */
#define LINE_OVERHEAD 128

struct shown_name {
	char *text;
	size_t length;
	bool has_parameters;
	char *comment; /* its source if that is wanted, and what was folded into it; or NULL */
};

struct shown_call {
	uint64_t start; /* on the clock of durations */
	struct repeat repeat;
	uint32_t site;
	const char *color; /* or NULL */
};

struct shown_thread {
	VECTOR(struct shown_call) stack;
	struct repeats *repeats; /* only while the thread has events, and they are wanted */
};

enum inlining {
	NOT_INLINED,
	INLINED,
	UNTIMED,
	INLININGS
};

enum line_kind {
	LINE_OF_ENTRY,
	LINE_OF_LEAF,
	LINE_OF_EXIT,
	LINE_KINDS
};

/* What follows the margin for calls that have no flags, as it was printed for the first of them. */
struct known_lines {
	char *texts[LINE_KINDS]; /* or NULL */
	uint16_t lengths[LINE_KINDS];
	bool is_untimed;
};

struct replay {
	const struct selection *selection;
	struct replay_style style;
	struct margin margin;
	struct shown_name *names; /* by function */
	uint8_t *inlining; /* by site */
	KEYED_VECTOR(struct known_lines)
	known; /* by function and inlining; the first has no text */
	uint32_t *known_by_site; /* places among those */
	uint64_t run; /* the last that was announced */
	struct shown_thread *threads; /* as in selection.threads */
	/* The entry's annotations: looking at the next event may replace the lane's. */
	byte_buffer held;
	struct lock_waits lock_waits;
	byte_buffer text;
};

static const struct shown_name *name_of(const struct replay *replay, uint32_t site)
{
	return &replay->names[replay->selection->names.by_site[site]];
}

static inline struct replay_line line_at(const struct replay *replay, const struct lane *lane,
					 uint32_t site, uint64_t time, uint64_t duration)
{
	return (struct replay_line){ &replay->margin.threads[lane->index], site, time, duration,
				     replay->threads[lane->index].stack.count };
}

static inline const char *exit_remark(const struct replay *replay, uint32_t site, uint32_t flags)
{
#define REMARKS(end)                                           \
	{                                                      \
		end, "inlined, " end, "inlined, untimed, " end \
	}
	static const char *const remarks[][INLININGS] = { { NULL, "inlined", "inlined, untimed" },
							  REMARKS("clipped"),
							  REMARKS("unfinished"),
							  REMARKS("suspended"),
							  REMARKS("inferred") };
	const size_t end = flags & EVENT_CLIPPED    ? 1 :
			   flags & EVENT_UNFINISHED ? 2 :
			   flags & EVENT_SUSPENDED  ? 3 :
			   flags & EVENT_INFERRED   ? 4 :
						      0;

	return replay->style.no_comment ? NULL : remarks[end][replay->inlining[site]];
}

/* Prints the remarks that there are, after the separator and with commas between them. */
static void print_remarks(const char *separator, uint64_t count, const char *source,
			  const char *remark)
{
	const char *texts[] = { source, remark };

	if (count > 1) {
		out_text(separator);
		out_text(count_text(count).text);
		out_text(" times");
		separator = ", ";
	}
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (texts[i]) {
			out_text(separator);
			out_text(texts[i]);
			separator = ", ";
		}
	}
}

static inline void end_first_line(uint64_t count, const char *source, const char *remark)
{
	if (unlikely(count > 1 || source || remark)) {
		out_style(STYLE_FAINT);
		print_remarks(" /* ", count, source, remark);
		out_text(" */");
		out_style(STYLE_PLAIN);
	}
	out_text("\n");
}

static inline void print_name(const struct shown_name *name, const char *color, const char *after)
{
	if (unlikely(color)) {
		out_text(color);
		out_bytes(name->text, name->length);
		out_text(after);
	} else {
		out_bytes(name->text, name->length);
	}
}

static void print_callers(struct replay *replay, struct replay_line line, struct cursor items)
{
	uint64_t last_time = line.thread->last_time;
	struct annotation callers;
	size_t level = 0;

	if (!annotation_find(&items, ANNOTATION_CALLERS, &callers))
		return;
	line.duration = NO_DURATION;
	while (take_caller(&callers.bytes, replay->selection->trace, &line.site)) {
		const struct shown_name *name = name_of(replay, line.site);

		print_margin(&replay->margin, &line);
		out_style(STYLE_FAINT);
		out_format("/* [%zu] %s", level++, name->text);
		print_remarks(": ", 1, name->comment, NULL);
		out_text(" */");
		out_style(STYLE_PLAIN);
		out_text("\n");
		/* These lines are no events, so the call's delta must not count from them. */
		line.thread->last_time = last_time;
	}
}

static void hold_annotations(struct replay *replay, struct lane *lane)
{
	struct cursor items = lane_take_annotations(lane);

	replay->held.count = 0;
	put_bytes(&replay->held, items.at, cursor_left(&items));
}

static struct cursor held_annotations(const struct replay *replay)
{
	return cursor_over(replay->held.items, replay->held.count);
}

/* False if there are none to show. */
static bool print_arguments(struct replay *replay)
{
	replay->text.count = 0;
	vector_push(&replay->text, '(');
	if (replay->style.no_args || !put_arguments(&replay->text, held_annotations(replay)))
		return false;
	vector_push(&replay->text, ')');
	out_buffer(&replay->text);
	return true;
}

/* Takes the exit's annotations. False if there is no result to show. */
static bool print_result(struct replay *replay, struct lane *lane)
{
	struct cursor items = lane_take_annotations(lane);

	replay->text.count = 0;
	if (replay->style.no_args || !put_result(&replay->text, " = ", items))
		return false;
	out_buffer(&replay->text);
	return true;
}

static void print_pause(struct replay *replay, struct lane *lane, enum pause_kind kind,
			uint64_t time, uint64_t duration)
{
	struct replay_line line = line_at(replay, lane, 0, time, duration);

	if (replay->style.no_comment || !duration || (kind != PAUSE_FOR_RECORDER && !line.depth))
		return;
	print_margin(&replay->margin, &line);
	if (kind == PAUSE_FOR_RECORDER) {
		out_text("/* waiting for the recorder */\n");
		return;
	}
	out_style(STYLE_FAINT);
	out_text(kind == PAUSE_BLOCKED ? "/* blocked" : "/* preempted");
	if (!(replay->style.fields & 1U << REPLAY_DURATION))
		out_format(" for %s", duration_text(duration).text);
	out_text(" */");
	out_style(STYLE_PLAIN);
	out_text("\n");
}

/* A line for each kind. A wait for the recorder is off the CPU too, and is not shown twice. */
static void print_pauses(struct replay *replay, struct lane *lane,
			 const uint64_t paused[PAUSE_KINDS], uint64_t time)
{
	uint64_t shown_later =
		replay->selection->clock.compensates ? 0 : paused[PAUSE_FOR_RECORDER];

	for (enum pause_kind kind = PAUSE_BLOCKED; kind <= PAUSE_PREEMPTED; kind++) {
		uint64_t part = MIN(shown_later, paused[kind]);

		print_pause(replay, lane, kind, time, paused[kind] - part);
		shown_later -= part;
	}
	print_pause(replay, lane, PAUSE_FOR_RECORDER, time, paused[PAUSE_FOR_RECORDER]);
}

/* Waits with no call between them are joined, or a shallow replay could be nothing else. */
static void print_pauses_from(struct replay *replay, struct lane *lane, struct event pause)
{
	uint64_t paused[PAUSE_KINDS] = { 0 };

	for (const struct event *next;; pause = lane_take(lane)) {
		paused[event_pause_kind(&pause)] += selection_wait_duration(&lane->reader, pause);
		if (!event_is_wait(&pause) || !(next = lane_peek(lane)) ||
		    (next->flags & (EVENT_PAUSE | EVENT_MARK)) != EVENT_PAUSE)
			break;
	}
	print_pauses(replay, lane, paused, pause.time);
}

/* The waits among them are part of the run's time, so they are shown, joined. */
static void pass_over_calls(struct replay *replay, struct lane *lane, uint64_t count, uint64_t time)
{
	uint64_t depth = 0, paused[PAUSE_KINDS] = { 0 };

	for (const struct event *next; count && (next = lane_peek(lane));) {
		if (next->flags & EVENT_PAUSE)
			paused[event_pause_kind(next)] +=
				selection_wait_duration(&lane->reader, *next);
		else if (next->site)
			depth++;
		else if (depth)
			count -= !--depth;
		else
			break;
		if (lane_take(lane).flags & EVENT_ANNOTATED)
			lane_take_annotations(lane);
	}
	print_pauses(replay, lane, paused, time);
}

static struct repeat find_repeat(struct replay *replay, const struct lane *lane)
{
	struct shown_thread *thread = &replay->threads[lane->index];

	if (!thread->repeats)
		thread->repeats = repeats_create(replay->selection, lane->thread,
						 lane->reader.flags, !replay->style.no_args);
	return repeats_next(thread->repeats);
}

static void end_run(struct replay *replay, struct lane *lane, uint64_t count, uint64_t time)
{
	struct shown_thread *thread = &replay->threads[lane->index];

	pass_over_calls(replay, lane, count - 1, time);
	if (!lane_peek(lane)) {
		repeats_destroy(thread->repeats);
		thread->repeats = NULL;
	}
}

/* Without a column for durations, nothing has to be read for them. */
static inline uint64_t duration_time(const struct replay *replay, struct lane *lane, uint64_t time)
{
	return replay->style.fields & 1U << REPLAY_DURATION ?
		       selection_duration_time(&lane->reader, time) :
		       time;
}

static inline uint64_t duration_of(const struct replay *replay, struct lane *lane,
				   const struct shown_call *call, uint64_t end)
{
	return call->repeat.time == REPEAT_TIME_UNKNOWN ?
		       duration_time(replay, lane, end) - call->start :
		       call->repeat.time;
}

/* Returns where the text will begin, if it is to be kept; or else NULL. */
static const char *begin_known_line(const struct replay *replay, uint32_t site, bool is_plain)
{
	const struct shown_name *name = name_of(replay, site);

	if (!is_plain || replay->style.collapse_repeats ||
	    name->length + strlen(name->comment ?: "") + LINE_OVERHEAD > MAX_KNOWN_LINE)
		return NULL;

	const char *start = out_claim(MAX_KNOWN_LINE);

	output.used -= MAX_KNOWN_LINE;
	return start;
}

static void end_known_line(struct replay *replay, uint32_t site, enum line_kind kind,
			   const char *start)
{
	if (!start)
		return;

	const size_t length = (size_t)(output.buffer + output.used - start);
	struct known_lines *known =
		keyed_get(&replay->known,
			  map_key(replay->selection->names.by_site[site], replay->inlining[site]));

	replay->known_by_site[site] = (uint32_t)(known - replay->known.items);
	known->is_untimed = replay->inlining[site] == UNTIMED;
	known->lengths[kind] = (uint16_t)length;
	if (!known->texts[kind])
		known->texts[kind] =
			memcpy(NEW_ARRAY(char, roundup(length, OUT_STEP)), start, length);
}

/* The function's comment, with the holder of the lock if this call waited for one; or NULL. */
static char *comment_on_wait(const struct replay *replay, const struct lane *lane,
			     const struct event *entry)
{
	const struct lock_wait *wait =
		lock_waits_at(&replay->lock_waits, lane->thread, entry->time);
	const char *comment = name_of(replay, entry->site)->comment;

	if (!wait || wait->site != entry->site)
		return NULL;

	char *text = holder_text(replay->selection, wait);

	text_append(&text, "%s%s", comment ? ", " : "", comment ?: "");
	return text;
}

static void print_entry(struct replay *replay, struct lane *lane, struct event entry)
{
	struct shown_call call = { duration_time(replay, lane, entry.time),
				   { 1, REPEAT_TIME_UNKNOWN },
				   entry.site,
				   NULL };
	const struct shown_name *name = name_of(replay, entry.site);
	bool is_annotated = entry.flags & EVENT_ANNOTATED;
	AUTO_FREE char *waited =
		unlikely(is_annotated) ? comment_on_wait(replay, lane, &entry) : NULL;

	if (unlikely(is_annotated))
		hold_annotations(replay, lane);
	if (unlikely(replay->style.collapse_repeats))
		call.repeat = find_repeat(replay, lane);

	const struct event *next = replay->style.no_merge ? NULL : lane_peek(lane);
	bool is_leaf = next && !next->site && !(next->flags & EVENT_PAUSE);
	const bool has_duration = is_leaf && replay->inlining[entry.site] != UNTIMED;
	struct replay_line line =
		line_at(replay, lane, entry.site, entry.time,
			has_duration ? duration_of(replay, lane, &call, next->time) : NO_DURATION);

	if (unlikely(is_annotated)) {
		print_callers(replay, line, held_annotations(replay));
		call.color = output.color ? color_of(held_annotations(replay)) : NULL;
	}
	print_margin(&replay->margin, &line);

	const char *text =
		begin_known_line(replay, entry.site, !entry.flags && !(is_leaf && next->flags));

	if (entry.flags & EVENT_RESUMED ||
	    (unlikely(is_annotated) && coroutine_of(held_annotations(replay)).is_resumption))
		out_text("/* resumed */ ");
	print_name(name, call.color, STYLE_PLAIN);
	if (!(unlikely(is_annotated) && print_arguments(replay)) && !name->has_parameters)
		out_text("()");
	if (!is_leaf) {
		out_text(" {");
		end_first_line(call.repeat.count, waited ?: name->comment, NULL);
		end_known_line(replay, entry.site, LINE_OF_ENTRY, text);
		vector_push(&replay->threads[lane->index].stack, call);
		return;
	}

	struct event exit = lane_take(lane);

	if (unlikely(exit.flags & EVENT_ANNOTATED))
		print_result(replay, lane);
	out_text(";");
	end_first_line(call.repeat.count, waited ?: name->comment,
		       exit_remark(replay, entry.site, exit.flags));
	end_known_line(replay, entry.site, LINE_OF_LEAF, text);
	if (unlikely(replay->style.collapse_repeats))
		end_run(replay, lane, call.repeat.count, exit.time);
}

static void print_exit(struct replay *replay, struct lane *lane, struct event exit)
{
	struct shown_thread *thread = &replay->threads[lane->index];
	const struct shown_call *call = &thread->stack.items[--thread->stack.count];
	struct replay_line line = line_at(replay, lane, call->site, exit.time,
					  duration_of(replay, lane, call, exit.time));

	print_margin(&replay->margin, &line);

	const char *text = begin_known_line(replay, call->site, !exit.flags && !call->color);

	out_text("}");
	if (unlikely(exit.flags & EVENT_ANNOTATED) && print_result(replay, lane))
		out_text(";");
	if (!replay->style.no_comment) {
		out_style(STYLE_FAINT);
		out_text(" /* ");
		print_name(name_of(replay, call->site), call->color, STYLE_PLAIN STYLE_FAINT);

		const char *remark = exit_remark(replay, call->site, exit.flags);

		if (unlikely(call->repeat.count > 1 || remark))
			print_remarks(": ", call->repeat.count, NULL, remark);
		out_text(" */");
		out_style(STYLE_PLAIN);
	}
	out_text("\n");
	end_known_line(replay, call->site, LINE_OF_EXIT, text);
	if (unlikely(replay->style.collapse_repeats))
		end_run(replay, lane, call->repeat.count, exit.time);
}

static void print_mark(struct replay *replay, struct lane *lane, uint64_t time)
{
	struct replay_line line = line_at(replay, lane, 0, time, NO_DURATION);
	AUTO_FREE char *text = mark_text(lane_take_annotations(lane));

	print_margin(&replay->margin, &line);
	out_styled(STYLE_BOLD, "/* mark: %s */", text);
	out_text("\n");
}

static void print_event(struct replay *replay, struct lane *lane)
{
	struct event event = lane_take(lane);

	if (unlikely(event.flags & EVENT_MARK))
		print_mark(replay, lane, event.time);
	else if (unlikely(event.flags & EVENT_PAUSE))
		print_pauses_from(replay, lane, event);
	else if (event.site)
		print_entry(replay, lane, event);
	else
		print_exit(replay, lane, event);
}

/* Prints the lane's events before the time, as print_event would, while their lines are known. */
static void print_known_lines(struct replay *replay, struct lane *lane, uint64_t until)
{
	struct shown_thread *thread = &replay->threads[lane->index];
	struct replay_line line = { .thread = &replay->margin.threads[lane->index] };
	struct event *event = lane->next;

	while (event + 1 < lane->end && event->time < until && !event->flags) {
		const struct shown_call *call = event->site ? NULL : &vector_last(&thread->stack);
		const enum line_kind kind = call ? LINE_OF_EXIT :
					    event[1].site || replay->style.no_merge ?
						   LINE_OF_ENTRY :
						   LINE_OF_LEAF;

		line.site = call ? call->site : event->site;

		const struct known_lines *known =
			&replay->known.items[replay->known_by_site[line.site]];

		if (unlikely(!known->texts[kind] || (call ? !!call->color : event[1].flags)))
			break;
		line.time = event->time;
		line.depth = thread->stack.count;
		line.duration = NO_DURATION;
		if (call) {
			line.depth = --thread->stack.count;
			line.duration = duration_time(replay, lane, line.time) - call->start;
		} else if (kind == LINE_OF_ENTRY) {
			const uint64_t start = duration_time(replay, lane, line.time);

			vector_push(&thread->stack,
				    (struct shown_call){
					    start, { 1, REPEAT_TIME_UNKNOWN }, line.site, NULL });
		} else if (!known->is_untimed) {
			const uint64_t start = duration_time(replay, lane, line.time);

			line.duration = duration_time(replay, lane, event[1].time) - start;
		}
		event += 1 + (kind == LINE_OF_LEAF);
		print_margin(&replay->margin, &line);
		out_padded(known->texts[kind], known->lengths[kind]);
	}
	lane->next = event;
}

static void announce_run(struct replay *replay, const struct lane *lane)
{
	const struct trace *trace = replay->selection->trace;
	uint64_t run = trace_thread_process(trace, lane->thread)->run;

	if (run <= replay->run)
		return;
	replay->run = run;
	out_styled(STYLE_BOLD, "# Run %" PRIu64 " of %zu", run, trace->runs.count - 1);
	out_text("\n");
}

static char *comment_on(const struct trace *trace, const struct logical_function *function,
			const struct replay_style *style)
{
	char *source = style->srcline ? definition_text(trace, function) : NULL;

	if (!function->folded.count)
		return source;

	AUTO_FREE char *folded = folded_text(function);
	char *comment = text_format("%s%s%s", folded, source ? ", " : "", source ?: "");

	free(source);
	return comment;
}

static enum inlining inlining_of(const struct trace_site *site)
{
	return site->flags & SITE_UNTIMED ? UNTIMED :
	       site->flags & SITE_INLINED ? INLINED :
					    NOT_INLINED;
}

static void replay_init(struct replay *replay, const struct selection *selection,
			const struct replay_style *style)
{
	*replay = (struct replay){
		.selection = selection,
		.style = *style,
		.names = NEW_ARRAY(struct shown_name, selection->names.functions.count),
		.inlining = NEW_ARRAY(uint8_t, selection->trace->sites.count),
		.known_by_site = NEW_ARRAY(uint32_t, selection->trace->sites.count),
		.threads = NEW_ARRAY(struct shown_thread, selection->threads.count),
	};
	(void)keyed_get(&replay->known, UINT64_MAX);
	margin_init(&replay->margin, selection, style);
	if (style->fields && !style->no_comment)
		lock_waits_init(&replay->lock_waits, selection);
	for (size_t i = 0; i < selection->trace->sites.count; i++)
		replay->inlining[i] = inlining_of(&selection->trace->sites.items[i]);
	for (size_t i = 0; i < selection->names.functions.count; i++) {
		const struct logical_function *function = &selection->names.functions.items[i];
		const bool shows_library = style->libname && function->is_called &&
					   !function->has_hooks && *function->module;
		AUTO_FREE char *name =
			text_format("%s%s%s", function->name, shows_library ? "@" : "",
				    shows_library ? text_basename(function->module) : "");
		char *text = text_printable(name);

		replay->names[i] = (struct shown_name){
			.text = text,
			.length = strlen(text),
			.has_parameters = function_shows_parameters(&selection->names, function),
			.comment = comment_on(selection->trace, function, style),
		};
	}
}

static void replay_deinit(struct replay *replay)
{
	for (size_t i = 0; i < replay->selection->names.functions.count; i++) {
		free(replay->names[i].text);
		free(replay->names[i].comment);
	}
	for (size_t i = 0; i < replay->selection->threads.count; i++) {
		vector_deinit(&replay->threads[i].stack);
		repeats_destroy(replay->threads[i].repeats);
	}
	vector_each(known, &replay->known)
		for (int kind = 0; kind < LINE_KINDS; kind++)
			free(known->texts[kind]);
	keyed_deinit(&replay->known);
	free(replay->known_by_site);
	margin_deinit(&replay->margin);
	free(replay->names);
	free(replay->inlining);
	free(replay->threads);
	vector_deinit(&replay->held);
	lock_waits_deinit(&replay->lock_waits);
	vector_deinit(&replay->text);
}

void print_replay(const struct selection *selection, const struct replay_style *style)
{
	const bool has_runs = trace_has_several_runs(selection->trace);
	/* Waits differ from run to run, so they would spoil output that is meant for diff. */
	const unsigned flags = READ_ANNOTATIONS | READ_MARKS |
			       (style->fields && !style->no_comment ? READ_WAITS : 0);
	struct timeline timeline;
	struct replay replay;

	replay_init(&replay, selection, style);
	timeline_init(&timeline, selection, flags);
	print_margin_titles(&replay.margin);
	for (struct lane *lane; !output.closed && (lane = timeline_next(&timeline));) {
		if (unlikely(has_runs))
			announce_run(&replay, lane);
		print_event(&replay, lane);
		print_known_lines(&replay, lane, timeline_turn_end(&timeline));
	}
	timeline_deinit(&timeline);
	replay_deinit(&replay);

	AUTO_FREE char *deaths = describe_deaths(selection, SIZE_MAX, SIZE_MAX);

	if (*deaths)
		out_format("\n%s", deaths);
	/* With no columns the output is for diff and grep, so it names no filters. */
	print_caveats(selection, SUMMARY_CAVEATS | unmissed_samples(selection) |
					 (style->fields ? 0 : FILTER_CAVEATS));
	if (selection->setup && selection->setup->starts.count)
		out_text("# Python's start-up is left out; -r 0~ shows it.\n");

	struct document notes = { 0 };

	if (style->srcline)
		add_lack_of_sources(&notes, selection->trace);
	document_end(&notes);
}
