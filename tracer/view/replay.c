#include "view/replay.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/timeline.h"
#include "base/text.h"
#include "base/units.h"
#include "view/heading.h"
#include "view/output.h"
#include "view/stacks.h"

#define NO_DURATION UINT64_MAX
#define TASK_WIDTH 15
#define MODULE_WIDTH 16

static const char *const titles[REPLAY_FIELDS] = {
	" DURATION  ", "   TID   ",   "   ADDRESS   ",	  "     TIMESTAMP     ",
	" TIMEDELTA ", "  ELAPSED  ", "      TASK NAME ", "     MODULE NAME ",
};

struct shown_name {
	char *text;
	size_t length;
	bool has_parameters;
};

struct shown_call {
	uint64_t start;
	uint32_t site;
};

struct shown_thread {
	VECTOR(struct shown_call) stack;
	uint64_t last_time; /* plus one; 0 before its first line */
	char tid[24];
	size_t tid_length;
	char *name;
};

struct replay {
	const struct selection *selection;
	struct replay_style style;
	struct shown_name *names; /* by routine */
	char **modules;
	struct shown_thread *threads; /* as in selection.threads */
	uint64_t first_time; /* plus one */
};

/* One line's columns. */
struct line {
	struct shown_thread *thread;
	uint32_t site;
	uint64_t time, duration;
};

static void print_optional_duration(uint64_t ns)
{
	if (ns == NO_DURATION)
		memset(out_claim(DURATION_WIDTH), ' ', DURATION_WIDTH);
	else
		out_duration(ns);
}

static void print_rare_field(struct replay *replay, enum replay_field field,
			     const struct line *line)
{
	const struct trace *trace = replay->selection->trace;
	const struct trace_function *function = trace_site_function(trace, line->site);
	uint64_t stamp = trace->run->monotonic_start + line->time, last = line->thread->last_time;

	if (field == REPLAY_ADDR) {
		out_format("%12" PRIx64, function->address);
	} else if (field == REPLAY_TIME) {
		out_format("%8llu.%09llu", stamp / NS_PER_SECOND, stamp % NS_PER_SECOND);
	} else if (field == REPLAY_DELTA) {
		print_optional_duration(last ? line->time + 1 - last : NO_DURATION);
		line->thread->last_time = line->time + 1;
	} else if (field == REPLAY_ELAPSED) {
		replay->first_time = replay->first_time ?: line->time + 1;
		out_duration(line->time + 1 - replay->first_time);
	} else if (field == REPLAY_TASK) {
		out_right(line->thread->name, TASK_WIDTH);
	} else {
		out_right(replay->modules[function->module], MODULE_WIDTH);
	}
}

static inline void print_margin(struct replay *replay, const struct line *line)
{
	for (uint32_t fields = replay->style.fields; fields; fields &= fields - 1) {
		enum replay_field field = __builtin_ctz(fields);

		out_text(" ");
		if (field == REPLAY_DURATION)
			print_optional_duration(line->duration);
		else if (field == REPLAY_TID)
			out_bytes(line->thread->tid, line->thread->tid_length);
		else
			print_rare_field(replay, field, line);
	}
	if (replay->style.fields)
		out_text(" | ");
	out_repeat(' ', 2 * line->thread->stack.count);
}

static const struct shown_name *name_of(const struct replay *replay, uint32_t site)
{
	return &replay->names[replay->selection->names.by_site[site]];
}

static const char *exit_remark(uint32_t flags)
{
	if (flags & EVENT_UNFINISHED)
		return "unfinished";
	if (flags & EVENT_SUSPENDED)
		return "suspended";
	return flags & EVENT_INFERRED ? "inferred" : NULL;
}

/* Ends a line with a comment of either or both. */
static inline void print_comment(const struct replay *replay, const struct shown_name *name,
				 const char *remark)
{
	if ((name || remark) && !replay->style.no_comment) {
		out_style(STYLE_FAINT);
		out_text(" /* ");
		if (name)
			out_bytes(name->text, name->length);
		if (remark) {
			out_text(name ? ": " : "");
			out_text(remark);
		}
		out_text(" */");
		out_style(STYLE_PLAIN);
	}
	out_text("\n");
}

static void print_entry(struct replay *replay, struct lane *lane, struct line line, uint32_t flags)
{
	const struct event *next = replay->style.no_merge ? NULL : lane_peek(lane);
	const struct shown_name *name = name_of(replay, line.site);
	bool is_leaf = next && !next->site && !(next->flags & EVENT_PAUSE);

	if (is_leaf)
		line.duration = next->time - line.time;
	print_margin(replay, &line);
	if (flags & EVENT_RESUMED)
		out_text("/* resumed */ ");
	out_bytes(name->text, name->length);
	if (!name->has_parameters)
		out_text("()");
	if (is_leaf) {
		out_text(";");
		print_comment(replay, NULL, exit_remark(lane_take(lane).flags));
	} else {
		out_text(" {\n");
		vector_push(&line.thread->stack, (struct shown_call){ line.time, line.site });
	}
}

static void print_event(struct replay *replay, struct lane *lane)
{
	struct event event = lane_take(lane);
	struct line line = { &replay->threads[lane->index], event.site, event.time, NO_DURATION };

	if (event.flags & EVENT_PAUSE) {
		if (replay->style.no_comment)
			return;
		line.site = 0;
		line.duration = event.paused;
		print_margin(replay, &line);
		out_text("/* waiting for the recorder */\n");
	} else if (event.site) {
		print_entry(replay, lane, line, event.flags);
	} else {
		struct shown_call call = line.thread->stack.items[--line.thread->stack.count];

		line.site = call.site;
		line.duration = event.time - call.start;
		print_margin(replay, &line);
		out_text("}");
		print_comment(replay, name_of(replay, call.site), exit_remark(event.flags));
	}
}

static void replay_init(struct replay *replay, const struct selection *selection,
			const struct replay_style *style)
{
	const struct trace *trace = selection->trace;

	*replay = (struct replay){
		.selection = selection,
		.style = *style,
		.names = NEW_ARRAY(struct shown_name, selection->names.routines.count),
		.modules = NEW_ARRAY(char *, trace->modules.count + 1),
		.threads = NEW_ARRAY(struct shown_thread, selection->threads.count),
	};
	for (size_t i = 0; i < selection->names.routines.count; i++) {
		const struct routine *routine = &selection->names.routines.items[i];
		char *text = text_printable(routine->name);

		replay->names[i] =
			(struct shown_name){ text, strlen(text),
					     routine_shows_parameters(&selection->names, routine) };
	}
	for (size_t i = 0; i < trace->modules.count; i++)
		replay->modules[i] = text_printable(text_basename(trace->modules.items[i].path));
	for (size_t i = 0; i < selection->threads.count; i++) {
		const struct trace_thread *thread =
			&trace->threads.items[selection->threads.items[i]];
		struct shown_thread *shown = &replay->threads[i];

		shown->tid_length = (size_t)snprintf(shown->tid, sizeof(shown->tid),
						     "[%6" PRIu64 "]", thread->tid);
		shown->name = text_printable(thread->name);
	}
}

static void replay_deinit(struct replay *replay)
{
	for (size_t i = 0; i < replay->selection->names.routines.count; i++)
		free(replay->names[i].text);
	for (size_t i = 0; i < replay->selection->threads.count; i++) {
		vector_deinit(&replay->threads[i].stack);
		free(replay->threads[i].name);
	}
	free(replay->names);
	words_destroy(replay->modules);
	free(replay->threads);
}

static void print_titles(uint32_t fields)
{
	if (!fields)
		return;
	out_style(STYLE_BOLD);
	out_text("#");
	for (int field = 0; field < REPLAY_FIELDS; field++)
		if (fields & 1U << field)
			out_text(titles[field]);
	out_text("  FUNCTION");
	out_style(STYLE_PLAIN);
	out_text("\n");
}

void print_replay(const struct selection *selection, const struct replay_style *style)
{
	struct timeline timeline;
	struct replay replay;

	replay_init(&replay, selection, style);
	timeline_init(&timeline, selection);
	print_titles(style->fields);
	for (struct lane *lane; !output.closed && (lane = timeline_next(&timeline));)
		print_event(&replay, lane);
	timeline_deinit(&timeline);
	replay_deinit(&replay);

	AUTO_FREE char *deaths = describe_deaths(selection, SIZE_MAX, SIZE_MAX);

	if (*deaths)
		out_format("\n%s", deaths);
	print_caveats(selection->trace);
}
