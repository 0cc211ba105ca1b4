#include "view/margin.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define TASK_WIDTH 15
#define MODULE_WIDTH 16
#define DEFAULT_COLUMN_OFFSET 8
#define USUAL_FIELDS (1U << REPLAY_DURATION | 1U << REPLAY_TID)
#define SEPARATOR " | "
/* Room for those fields, then for a thread's column and for its depth. */
#define BLANK_SIZE (64 + 4 * MAX_INDENTED_LEVELS)

static const char *const titles[REPLAY_FIELDS] = {
	" DURATION  ", "   TID   ",   "   ADDRESS   ",	  "     TIMESTAMP     ",
	" TIMEDELTA ", "  ELAPSED  ", "      TASK NAME ", "     MODULE NAME ",
};

static void list_names(struct margin_thread *shown, const struct trace_thread *thread)
{
	size_t count = 0;

	shown->names = NEW_ARRAY(char *, thread->renamed_at.count + 2);
	for (; count < thread->renamed_at.count && thread->earlier_names[count]; count++)
		shown->names[count] = text_printable(thread->earlier_names[count]);
	shown->names[count] = text_printable(thread->name);
	shown->renamed_at = (struct number_list){ thread->renamed_at.items, count };
}

static const char *name_at(const struct margin_thread *thread, uint64_t time)
{
	size_t low = 0, high = thread->renamed_at.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (thread->renamed_at.items[middle] <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return thread->names[low];
}

void margin_init(struct margin *margin, const struct selection *selection,
		 const struct replay_style *style)
{
	const struct trace *trace = selection->trace;

	*margin = (struct margin){
		.selection = selection,
		.style = *style,
		.modules = NEW_ARRAY(char *, trace->modules.count + 1),
		.threads = NEW_ARRAY(struct margin_thread, selection->threads.count),
	};
	if (!(style->fields & ~USUAL_FIELDS))
		margin->blank = memset(NEW_ARRAY(char, BLANK_SIZE), ' ', BLANK_SIZE);
	if (style->column_view && !style->column_offset)
		margin->style.column_offset = DEFAULT_COLUMN_OFFSET;
	for (size_t i = 0; i < trace->modules.count; i++)
		margin->modules[i] = text_printable(text_basename(trace->modules.items[i].path));
	for (size_t i = 0; i < selection->threads.count; i++) {
		const struct trace_thread *thread =
			&trace->threads.items[selection->threads.items[i]];
		struct margin_thread *shown = &margin->threads[i];

		shown->tid_length = (size_t)snprintf(shown->tid, sizeof(shown->tid),
						     "[%6" PRIu64 "]", thread->tid);
		list_names(shown, thread);
	}
}

void margin_deinit(struct margin *margin)
{
	for (size_t i = 0; i < margin->selection->threads.count; i++)
		words_destroy(margin->threads[i].names);
	words_destroy(margin->modules);
	free(margin->threads);
	free(margin->blank);
}

void print_margin_titles(const struct margin *margin)
{
	if (!margin->style.fields)
		return;
	out_style(STYLE_BOLD);
	out_text("#");
	for (int field = 0; field < REPLAY_FIELDS; field++)
		if (margin->style.fields & 1U << field)
			out_text(titles[field]);
	out_text("  FUNCTION");
	out_style(STYLE_PLAIN);
	out_text("\n");
}

static void choose_column(struct margin *margin, struct margin_thread *thread)
{
	/* Columns start again, or the output would grow with the square of the thread count. */
	if (margin->next_column > MAX_INDENTED_LEVELS)
		margin->next_column = 0;
	thread->has_column = true;
	thread->column = margin->next_column;
	margin->next_column += margin->style.column_offset;
}

static void fill_blank(struct margin *margin, const struct margin_thread *thread)
{
	const uint32_t fields = margin->style.fields;
	char *end = margin->blank + (fields & 1U << REPLAY_DURATION ? 1 + DURATION_WIDTH : 0);

	memset(end, ' ', 1 + sizeof(thread->tid) + strlen(SEPARATOR));
	if (fields & 1U << REPLAY_TID)
		end = mempcpy(end + 1, thread->tid, thread->tid_length);
	if (fields)
		end = mempcpy(end, SEPARATOR, strlen(SEPARATOR));
	margin->blank_length = (size_t)(end - margin->blank) + 2 * thread->column;
}

void margin_change_thread(struct margin *margin, struct margin_thread *thread)
{
	if (margin->style.task_newline && margin->last_thread)
		out_text("\n");
	margin->last_thread = thread;
	if (!thread->has_column)
		choose_column(margin, thread);
	if (margin->blank)
		fill_blank(margin, thread);
}

static void print_optional_duration(uint64_t ns)
{
	if (ns == NO_DURATION)
		out_repeat(' ', DURATION_WIDTH);
	else
		out_duration(ns);
}

static void print_rare_field(struct margin *margin, enum replay_field field,
			     const struct replay_line *line)
{
	const struct trace *trace = margin->selection->trace;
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
		out_duration(line->time - MIN(margin->selection->origin, line->time));
	} else if (field == REPLAY_TASK) {
		out_right(name_at(line->thread, line->time), TASK_WIDTH);
	} else {
		out_right(margin->modules[function->module], MODULE_WIDTH);
	}
}

void print_margin_fields(struct margin *margin, const struct replay_line *line)
{
	const bool is_indented = line->depth < MAX_INDENTED_LEVELS;

	for (uint32_t fields = margin->style.fields; fields; fields &= fields - 1) {
		enum replay_field field = __builtin_ctz(fields);

		out_text(" ");
		if (field == REPLAY_DURATION)
			print_optional_duration(line->duration);
		else if (field == REPLAY_TID)
			out_bytes(line->thread->tid, line->thread->tid_length);
		else
			print_rare_field(margin, field, line);
	}
	if (margin->style.fields)
		out_text(SEPARATOR);
	out_repeat(' ', 2 * (line->thread->column + (is_indented ? line->depth : 0)));
	if (is_indented)
		return;
	out_text("[depth ");
	out_number(line->depth + 1, 0);
	out_text("] ");
}
