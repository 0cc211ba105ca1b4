#include "view/replay.h"

#include "analysis/repeats.h"
#include "analysis/timeline.h"
#include "base/text.h"
#include "view/heading.h"
#include "view/margin.h"
#include "view/stacks.h"

struct shown_name {
	char *text;
	size_t length;
	bool has_parameters;
	char *source; /* NULL if it is not known, or not wanted */
};

struct shown_call {
	uint64_t start;
	struct run run;
	uint32_t site;
};

struct shown_thread {
	VECTOR(struct shown_call) stack;
	struct repeats *repeats; /* only while the thread has events, and they are wanted */
};

struct replay {
	const struct selection *selection;
	struct replay_style style;
	struct margin margin;
	struct shown_name *names; /* by routine */
	struct shown_thread *threads; /* as in selection.threads */
};

static const struct shown_name *name_of(const struct replay *replay, uint32_t site)
{
	return &replay->names[replay->selection->names.by_site[site]];
}

static inline struct line line_at(const struct replay *replay, const struct lane *lane,
				  uint32_t site, uint64_t time, uint64_t duration)
{
	return (struct line){ &replay->margin.threads[lane->index], site, time, duration,
			      replay->threads[lane->index].stack.count };
}

static inline const char *exit_remark(const struct replay *replay, uint32_t flags)
{
	if (likely(!flags) || replay->style.no_comment)
		return NULL;
	if (flags & EVENT_UNFINISHED)
		return "unfinished";
	if (flags & EVENT_SUSPENDED)
		return "suspended";
	return flags & EVENT_INFERRED ? "inferred" : NULL;
}

/* Those that there are, after the separator and with commas between them. */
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

static void print_pause(struct replay *replay, struct lane *lane, uint64_t time, uint64_t duration)
{
	struct line line = line_at(replay, lane, 0, time, duration);

	if (replay->style.no_comment)
		return;
	print_margin(&replay->margin, &line);
	out_text("/* waiting for the recorder */\n");
}

/* The waits among them are part of the run's time, so they are shown, as one. */
static void pass_over_calls(struct replay *replay, struct lane *lane, uint64_t count, uint64_t time)
{
	uint64_t depth = 0, paused = 0;

	for (const struct event *next; count && (next = lane_peek(lane));) {
		if (next->flags & EVENT_PAUSE)
			paused += next->paused;
		else if (next->site)
			depth++;
		else if (depth)
			count -= !--depth;
		else
			break;
		lane_take(lane);
	}
	if (paused)
		print_pause(replay, lane, time, paused);
}

static struct run find_run(struct replay *replay, const struct lane *lane)
{
	struct shown_thread *thread = &replay->threads[lane->index];

	if (!thread->repeats)
		thread->repeats = repeats_create(replay->selection, lane->thread, true);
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

static inline uint64_t duration_of(const struct shown_call *call, uint64_t end)
{
	return call->run.time == RUN_TIME_UNKNOWN ? end - call->start : call->run.time;
}

static void print_entry(struct replay *replay, struct lane *lane, struct event entry)
{
	struct shown_call call = { entry.time, { 1, RUN_TIME_UNKNOWN }, entry.site };
	const struct shown_name *name = name_of(replay, entry.site);

	if (unlikely(replay->style.collapse_repeats))
		call.run = find_run(replay, lane);

	const struct event *next = replay->style.no_merge ? NULL : lane_peek(lane);
	bool is_leaf = next && !next->site && !(next->flags & EVENT_PAUSE);
	struct line line = line_at(replay, lane, entry.site, entry.time,
				   is_leaf ? duration_of(&call, next->time) : NO_DURATION);

	print_margin(&replay->margin, &line);
	if (entry.flags & EVENT_RESUMED)
		out_text("/* resumed */ ");
	out_bytes(name->text, name->length);
	if (!name->has_parameters)
		out_text("()");
	if (!is_leaf) {
		out_text(" {");
		end_first_line(call.run.count, name->source, NULL);
		vector_push(&replay->threads[lane->index].stack, call);
		return;
	}

	struct event exit = lane_take(lane);

	out_text(";");
	end_first_line(call.run.count, name->source, exit_remark(replay, exit.flags));
	if (unlikely(replay->style.collapse_repeats))
		end_run(replay, lane, call.run.count, exit.time);
}

static void print_exit(struct replay *replay, struct lane *lane, struct event exit)
{
	struct shown_thread *thread = &replay->threads[lane->index];
	const struct shown_call *call = &thread->stack.items[--thread->stack.count];
	struct line line =
		line_at(replay, lane, call->site, exit.time, duration_of(call, exit.time));

	print_margin(&replay->margin, &line);
	out_text("}");
	if (!replay->style.no_comment) {
		const struct shown_name *name = name_of(replay, call->site);

		out_style(STYLE_FAINT);
		out_text(" /* ");
		out_bytes(name->text, name->length);
		if (unlikely(call->run.count > 1 || exit.flags))
			print_remarks(": ", call->run.count, NULL, exit_remark(replay, exit.flags));
		out_text(" */");
		out_style(STYLE_PLAIN);
	}
	out_text("\n");
	if (unlikely(replay->style.collapse_repeats))
		end_run(replay, lane, call->run.count, exit.time);
}

static void print_event(struct replay *replay, struct lane *lane)
{
	struct event event = lane_take(lane);

	if (unlikely(event.flags & EVENT_PAUSE))
		print_pause(replay, lane, event.time, event.paused);
	else if (event.site)
		print_entry(replay, lane, event);
	else
		print_exit(replay, lane, event);
}

static void replay_init(struct replay *replay, const struct selection *selection,
			const struct replay_style *style)
{
	*replay = (struct replay){
		.selection = selection,
		.style = *style,
		.names = NEW_ARRAY(struct shown_name, selection->names.routines.count),
		.threads = NEW_ARRAY(struct shown_thread, selection->threads.count),
	};
	margin_init(&replay->margin, selection, style);
	for (size_t i = 0; i < selection->names.routines.count; i++) {
		const struct routine *routine = &selection->names.routines.items[i];
		char *text = text_printable(routine->name);

		replay->names[i] = (struct shown_name){
			.text = text,
			.length = strlen(text),
			.has_parameters = routine_shows_parameters(&selection->names, routine),
			.source = style->srcline ? source_text(selection->trace, routine) : NULL,
		};
	}
}

static void replay_deinit(struct replay *replay)
{
	for (size_t i = 0; i < replay->selection->names.routines.count; i++) {
		free(replay->names[i].text);
		free(replay->names[i].source);
	}
	for (size_t i = 0; i < replay->selection->threads.count; i++) {
		vector_deinit(&replay->threads[i].stack);
		repeats_destroy(replay->threads[i].repeats);
	}
	margin_deinit(&replay->margin);
	free(replay->names);
	free(replay->threads);
}

void print_replay(const struct selection *selection, const struct replay_style *style)
{
	struct timeline timeline;
	struct replay replay;

	replay_init(&replay, selection, style);
	timeline_init(&timeline, selection);
	print_margin_titles(&replay.margin);
	for (struct lane *lane; !output.closed && (lane = timeline_next(&timeline));)
		print_event(&replay, lane);
	timeline_deinit(&timeline);
	replay_deinit(&replay);

	AUTO_FREE char *deaths = describe_deaths(selection, SIZE_MAX, SIZE_MAX);

	if (*deaths)
		out_format("\n%s", deaths);
	print_caveats(selection->trace);
	if (style->srcline)
		print_lack_of_sources(selection->trace);
}
