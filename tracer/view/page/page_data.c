#include <sys/param.h>

#include "view/heading.h"
#include "view/page/page.h"
#include "view/report.h"

#define TAB_WIDTH 4

/* The page shows its strings as they are, so they are made safe here. */
PRINTF_LIKE(3) static void json_label(struct json *json, const char *key, const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	AUTO_FREE char *printable = text_printable(text);

	json_string(json, key, printable);
}

/* The page has a place for each kind of caveat, so it gets their texts by kind. */
static void json_texts(struct json *json, const char *key, const caveat_list *caveats,
		       unsigned kinds)
{
	json_open(json, key, '[');
	vector_each(caveat, caveats)
		if (caveat->kind & kinds)
			json_string(json, NULL, caveat->text);
	json_close(json, ']');
}

static void json_remarks(struct json *json, const struct web_page *page)
{
	const struct selection *selection = page->selection;
	CLEANUP(document_discard) struct document document = { 0 };

	add_report_heading(&document, &page->report);
	if (!trace_has_waits(selection->trace) && selection_can(selection, CAP_CALLS))
		document_remark(&document, "Time off the CPU is not told apart: %s.",
				trace_why_no_waits(selection->trace));
	json_open(json, "remarks", '[');
	vector_each(line, &document.lines)
		if (line->rank != LINE_TITLE)
			json_string(json, NULL, line->text);
	json_close(json, ']');
}

static void json_summary(struct json *json, const struct web_page *page)
{
	const struct selection *selection = page->selection;
	const struct trace *trace = selection->trace;
	const struct summary *summary = &page->report.summary;
	AUTO_FREE char *ending = ending_text(trace->end->ending, trace->end->status);
	AUTO_FREE char *command = text_command(trace->run->command);
	AUTO_CAVEATS caveats = caveats_of(selection, 0);
	const struct overhead overhead = overhead_of(selection);

	json_open(json, "summary", '{');
	json_heading(json, selection, &overhead, &caveats);
	json_label(json, "command_text", "%s", command);
	json_texts(json, "filter_caveats", &caveats, FILTER_CAVEATS);
	json_texts(json, "overhead_caveats", &caveats, CAVEAT_OVERHEAD);
	json_texts(json, "other_caveats", &caveats, ~(FILTER_CAVEATS | CAVEAT_OVERHEAD));
	json_remarks(json, page);
	if (trace_is_merged(trace))
		json_label(json, "merged_hosts", "%s", trace->run->host);
	json_string(json, "ending", ending);
	json_bool(json, "killed", trace->end->ending == ENDING_SIGNAL);
	json_number(json, "total_ns", report_sum(&page->report, METRIC_TIME, FIGURE_SELF));
	json_number(json, "total_spread_ns", report_sum(&page->report, METRIC_TIME, FIGURE_SPREAD));
	json_number(json, "calls", report_sum(&page->report, METRIC_CALLS, FIGURE_SELF));
	json_number(json, "threads", selection->threads.count);
	json_number(json, "runs", summary->runs);
	json_number(json, "samples", report_sum(&page->report, METRIC_SAMPLES, FIGURE_SELF));
	json_bool(json, "retimed", selection_is_retimed(selection));
	json_bool(json, "has_waits", selection->has_waits && !selection->clock.cpu_only);
	json_bool(json, "cpu_only", selection->clock.cpu_only);
	json_close(json, '}');
}

static const char *kind_of(const struct report_row *row, enum hook_style style)
{
	static const char *const kinds[HOOK_STYLES] = { [HOOK_LIBRARY] = "library",
							[HOOK_PYTHON] = "python",
							[HOOK_BUILTIN] = "python",
							[HOOK_SYSCALL] = "syscall" };

	return row->is_sampled ? "sampled" : kinds[style] ?: "native";
}

static void json_examples(struct json *json, const struct function_examples *examples,
			  uint64_t origin)
{
	json_open(json, NULL, '[');
	vector_each(bin, &examples->bins)
		JSON_NUMBERS(json, bin->from, bin->to, bin->count);
	json_close(json, ']');
	json_open(json, NULL, '[');
	vector_each(call, &examples->calls)
		JSON_NUMBERS(json, call->total, call->thread, call->level,
			     MAX(call->start, origin) - origin, call->end - call->start);
	json_close(json, ']');
}

static void json_page_function(struct json *json, const struct web_page *page,
			       const struct report_row *row, const uint8_t *styles)
{
	const struct logical_function *function = row->function;
	size_t number = (size_t)(function - page->selection->names.functions.items);
	AUTO_FREE char *source = definition_text(page->selection->trace, function);

	json_open(json, NULL, '[');
	json_number(json, NULL, number);
	json_string(json, NULL, function->label);
	json_string(json, NULL, kind_of(row, styles[number]));
	json_string(json, NULL, source ?: "");
	json_label(json, NULL, "%s", function->file);
	json_label(json, NULL, "%s", text_basename(function->module));
	json_bool(json, NULL, row->is_always_inlined);
	json_string(json, NULL, extent_word(row->untimed));
	json_string(json, NULL, step_word(function->step));
	json_bool(json, NULL, function->is_open_ended);
	json_examples(json, &page->examples.items[number], page->selection->origin);
	for (uint64_t rest = page->style.fields; rest; rest &= rest - 1) {
		const struct cell cell = report_cell(&page->report, row, __builtin_ctzll(rest));

		if (cell.is_missing)
			json_null(json, NULL);
		else
			json_number(json, NULL, cell.number);
	}
	json_close(json, ']');
}

static void json_functions(struct json *json, const struct web_page *page)
{
	static char *const first_columns[] = { "id",   "name",	       "kind",	    "source",
					       "file", "module",       "inlined",   "untimed",
					       "step", "end_inferred", "histogram", "examples",
					       NULL };
	AUTO_FREE uint8_t *styles = hook_styles_of(page->selection);

	json_open(json, "columns", '[');
	for (char *const *column = first_columns; *column; column++)
		json_string(json, NULL, *column);
	for (uint64_t rest = page->style.fields; rest; rest &= rest - 1)
		json_string(json, NULL, report_fields[__builtin_ctzll(rest)].key);
	json_close(json, ']');
	json_open(json, "fields", '[');
	for (uint64_t rest = page->style.fields; rest; rest &= rest - 1) {
		const struct report_field *field = &report_fields[__builtin_ctzll(rest)];

		json_open(json, NULL, '{');
		json_string(json, "key", field->key);
		json_string(json, "title", field->title);
		if (field->type == COLUMN_SHARE)
			json_number(json, "whole", page->report.wholes[field->whole]);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "table", '[');
	for (uint64_t rest = page->usual->fields; rest; rest &= rest - 1)
		json_string(json, NULL, report_fields[__builtin_ctzll(rest)].key);
	json_close(json, ']');
	json_string(json, "sort", report_fields[*page->usual->keys].key);
	json_open(json, "functions", '[');
	vector_each(row, &page->report.rows)
		json_page_function(json, page, row, styles);
	json_close(json, ']');
}

static void json_callers_and_callees(struct json *json, const struct call_edges *edges)
{
	for (int is_callee = 0; is_callee < 2; is_callee++) {
		json_open(json, is_callee ? "callees" : "callers", '[');
		vector_each(row, &edges->all)
			if (row->is_callee == is_callee)
				JSON_NUMBERS(json, row->subject, row->function, row->calls,
					     row->time, row->with_nested, row->is_sampled);
		json_close(json, ']');
	}
}

static void json_source_line(struct json *json, const struct listed_line *line)
{
	AUTO_FREE byte_buffer spaced = { 0 };

	for (const char *at = line->text ?: ""; *at; at++)
		do
			vector_push(&spaced, *at == '\t' ? ' ' : (uint8_t)*at);
		while (*at == '\t' && spaced.count % TAB_WIDTH);
	vector_push(&spaced, '\0');
	json_number(json, NULL, line->location.line);
	json_label(json, NULL, "%s", (const char *)spaced.items);
	JSON_NUMBERS(json, line->activity.calls, line->activity.time,
		     line->activity.sampled.weight);
}

static void json_source(struct json *json, const struct names *names, const struct listing *listing)
{
	json_open(json, NULL, '{');
	json_open(json, "functions", '[');
	vector_each(function, &names->functions)
		if (listing->python ?
			    function == listing->python :
			    function_code_has_function(&listing->code, function->first_copy))
			json_number(json, NULL, (size_t)(function - names->functions.items));
	json_close(json, ']');
	json_number(json, "weight", listing->activity.sampled.weight);
	json_open(json, "lines", '[');
	vector_each(line, &listing->lines)
		if (line->text || activity_is_any(&line->activity))
			json_source_line(json, line);
	json_close(json, ']');
	json_close(json, '}');
}

static void json_sources(struct json *json, const struct web_page *page)
{
	json_open(json, "sources", '[');
	for (size_t i = 0; page->listings && i < page->listings->all.count; i++)
		if (page->listings->all.items[i].files.count)
			json_source(json, &page->selection->names, &page->listings->all.items[i]);
	json_close(json, ']');
}

static void json_thread(struct json *json, const struct trace *trace, uint32_t number)
{
	const struct trace_thread *thread = &trace->threads.items[number];
	const struct trace_process *process = &trace->processes.items[thread->process];

	json_open(json, NULL, '{');
	json_label(json, "name", "%s", thread->name);
	json_number(json, "tid", thread->tid);
	json_number(json, "pid", process->pid);
	json_number(json, "run", process->run);
	if (process->part)
		json_label(json, "origin", "%s on %s", process->origin, process->host);
	json_close(json, '}');
}

static void json_timeline(struct json *json, const struct web_page *page)
{
	const struct selection *selection = page->selection;
	const struct spans *spans = &page->spans;
	uint64_t origin = selection->origin;

	json_open(json, "timeline", '{');
	json_number(json, "threshold_ns", spans->threshold);
	json_number(json, "levels", SPAN_LEVELS);
	json_number(json, "too_deep", spans->too_deep);
	json_open(json, "threads", '[');
	vector_each(thread, &selection->threads)
		json_thread(json, selection->trace, *thread);
	json_close(json, ']');
	json_open(json, "calls", '[');
	vector_each(span, &spans->calls)
		JSON_NUMBERS(json, span->thread, span->level, span->function, span->calls,
			     MAX(span->start, origin) - origin, span->end - span->start);
	json_close(json, ']');
	json_open(json, "waits", '[');
	vector_each(wait, &spans->waits)
		if (wait->end > origin)
			JSON_NUMBERS(json, wait->thread, wait->kind == PAUSE_PREEMPTED,
				     wait->function, MAX(wait->start, origin) - origin,
				     wait->end - MAX(wait->start, origin));
	json_close(json, ']');
	json_number(json, "further_marks", spans->further_marks);
	json_open(json, "marks", '[');
	vector_each(mark, &spans->marks) {
		JSON_NUMBERS(json, mark->thread, MAX(mark->time, origin) - origin);
		json_string(json, NULL, mark->text);
	}
	json_close(json, ']');
	json_close(json, '}');
}

void print_web_page_data(const struct web_page *page)
{
	struct json json = { .is_in_html = true };

	json_open(&json, NULL, '{');
	json_summary(&json, page);
	json_functions(&json, page);
	json_callers_and_callees(&json, &page->edges);
	json_page_trees(&json, page);
	json_sources(&json, page);
	json_timeline(&json, page);
	json_close(&json, '}');
}
