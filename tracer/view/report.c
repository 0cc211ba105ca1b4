#include "view/report.h"

#include <ctype.h>
#include <sys/param.h>

#include "view/heading.h"
#include "view/values.h"

static bool has_marks(const struct report *report)
{
	const uint64_t fields = report->style->fields & report_fields_with(MAY_BE_DOUBTFUL);

	for (size_t i = 0; i < report->shown && report->known & TWIN_FIELDS(ERROR); i++)
		for (uint64_t rest = fields; rest; rest &= rest - 1)
			if (report_cell(report, &report->rows.items[i], __builtin_ctzll(rest))
				    .is_doubtful)
				return true;
	return false;
}

static const char *rows_noun(const struct report *report, size_t count)
{
	if (report->values)
		return count == 1 ? "row" : "rows";
	return (count == 1 ? group_noun : group_plural)(report->style->group_by);
}

static void add_value_caveats(struct document *document, const struct report *report)
{
	bool any_values = false, any_rest = false;

	vector_each(row, &report->rows) {
		any_values |= row->by_value->values.count > 0;
		any_rest |= row->by_value->is_rest;
	}
	if (any_rest)
		document_remark(
			document,
			"Past %s rows for a function, or %d MiB in all, calls share the row <other values>.",
			count_text(MAX_VALUE_ROWS).text, MAX_VALUE_BYTES >> 20);
	else if (!any_values)
		document_fact(document, "values",
			      "None of these calls has values: record with -A, -R or -a.");
}

/* Without calls there are only samples, which give means. */
static bool has_medians(const struct report *report)
{
	return report->summary.runs > 1 &&
	       (!report_sum(report, METRIC_SAMPLES, FIGURE_SELF) ||
		report_sum(report, METRIC_TIME, FIGURE_SELF) >
			report_sum(report, METRIC_SAMPLED_TIME, FIGURE_SELF));
}

static void add_totals(struct document *document, const struct report *report)
{
	const struct summary *summary = &report->summary;
	size_t threads = report->selection->threads.count, rows = report->rows.count;
	AUTO_FREE char *text = text_format(
		"Total: %s%s", amount_text(report_sum(report, METRIC_TIME, FIGURE_SELF)).text,
		report->style->group_by == GROUP_BY_COROUTINE ? " of self time" : "");

	if (has_medians(report))
		text_append(&text, " \u00b1 %s",
			    amount_text(report_sum(report, METRIC_TIME, FIGURE_SPREAD)).text);
	text_append(&text, ", %s",
		    counted(report_sum(report, METRIC_CALLS, FIGURE_SELF), "call").text);
	if (report->style->group_by != GROUP_BY_THREAD)
		text_append(&text, ", %s %s", count_text(rows).text, rows_noun(report, rows));
	text_append(&text, ", %s", counted(threads, "thread").text);
	document_title(document, "%s%s", text,
		       summary->runs > 1			  ? " in all" :
		       selection_can(report->selection, CAP_RUNS) ? ", summed over the runs" :
								    "");
	if (has_medians(report))
		add_medians(document, report->selection, summary->runs, true);
	else
		add_means(document, summary->runs);
}

static size_t count_rare(const struct report *report)
{
	size_t count = 0;

	vector_each(row, &report->rows)
		count += !row->is_sampled && !row->values[REPORT_CALLS] &&
			 !row->values[REPORT_TOTAL];
	return report->summary.runs > 1 ? count : 0;
}

static void add_sampling(struct document *document, const struct report *report)
{
	const struct summary *summary = &report->summary;
	const struct trace *trace = report->selection->trace;
	const struct trace_counter *counter = &trace->counters.items[report->selection->counter];
	const uint64_t time = report_sum(report, METRIC_TIME, FIGURE_SELF);
	const uint64_t outside = report_sum(report, METRIC_SAMPLED_TIME, FIGURE_SELF);
	uint64_t in_rows = 0;
	AUTO_FREE char *text = text_format(
		"Samples: %s of %s",
		count_text(report_sum(report, METRIC_SAMPLES, FIGURE_SELF)).text, counter->name);

	if (counter->hz)
		text_append(&text, " at %s Hz", count_text(counter->hz).text);
	if (!(counter->flags & COUNTER_IS_TIME))
		text_append(&text, ", which count %s%s",
			    count_text(report_sum(report, METRIC_SAMPLE_WEIGHT, FIGURE_SELF)).text,
			    summary->runs > 1 ? " a run" : "");
	if (!(counter->flags & COUNTER_HAS_KERNEL))
		text_append(&text, ", in user space");
	if (outside && outside < time)
		text_append(&text, "; they add %s outside any call", amount_text(outside).text);
	document_remark(document, "%s.", text);
	vector_each(row, &report->rows)
		in_rows += row->values[REPORT_SELF];
	if (report->style->group_by == GROUP_BY_LINE && report->style->fields & FIELD(SELF) &&
	    summary->runs == 1 && in_rows < time)
		document_remark(
			document,
			"No line has the other %s: time off the CPU, or where no sample fell.",
			amount_text(time - in_rows).text);
}

/* How evenly the time is spread over the processes. Either the document or the writer is NULL. */
static void add_imbalance(struct document *document, struct json *json, const struct report *report)
{
	const uint64_t mean = report->wholes[WHOLE_MEAN];
	uint64_t least = mean, most = mean;

	if (report->style->group_by != GROUP_BY_PROCESS)
		return;
	vector_each(row, &report->rows) {
		least = MIN(least, row->values[REPORT_SELF]);
		most = MAX(most, row->values[REPORT_SELF]);
	}
	json_open(json, "imbalance", '{');
	json_amount(json, "min_ns", least);
	json_amount(json, "avg_ns", mean);
	json_amount(json, "max_ns", most);
	json_percent(json, "max_of_mean_percent", most, mean);
	json_close(json, '}');
	if (!json && report->rows.count > 1 && mean)
		document_title(
			document,
			"Imbalance: the most self time is %s of the mean (least %s, mean %s, most %s).",
			share_text(most, mean).text, amount_text(least).text,
			amount_text(mean).text, amount_text(most).text);
}

static void add_summary(struct document *document, const struct report *report)
{
	add_command(document, report->selection->trace);
	add_totals(document, report);
	add_imbalance(document, NULL, report);
	if (report->selection->counter)
		add_sampling(document, report);
	add_rare(document, count_rare(report), "row");
	add_relative_to(document, report->style->relative_to, report->wholes[WHOLE_TIME]);
}

static bool shows_coroutines(const struct report *report)
{
	for (size_t i = 0; i < report->shown; i++)
		if (report->rows.items[i].function && report->rows.items[i].function->is_coroutine)
			return true;
	return false;
}

static void add_legend(struct document *document, const struct report *report)
{
	const struct report_style *style = report->style;

	if (report->selection->unit != UNIT_TIME && !report->rows.count)
		document_fact(
			document, "weights",
			"Nothing has any weight: the value was never a positive number below 2^44.");
	if (has_marks(report))
		add_error_legend(document);
	if (report->selection->corrector && !report->values &&
	    style->fields & report_fields_with(READS_CALL_TIMES | READS_HISTOGRAMS))
		document_remark(
			document,
			"Samples correct sums, but not single calls, which add up to the sums of --no-samples.");
	if (style->srcline || style->group_by == GROUP_BY_FILE ||
	    style->group_by == GROUP_BY_DIRECTORY)
		add_lack_of_sources(document, report->selection->trace);
	if (report->values)
		add_value_caveats(document, report);
	if (shows_coroutines(report) && selection_can(report->selection, CAP_TIMELINE))
		add_coroutine_legend(document, style->group_by == GROUP_BY_COROUTINE);
}

void add_report_heading(struct document *document, const struct report *report)
{
	add_summary(document, report);
	add_legend(document, report);
}

static void print_left_out(const struct report *report)
{
	size_t rows = report->rows.count - report->shown;
	bool by_samples = report->selection->counter && !report->calls_left_out;
	uint64_t count = by_samples ? report->samples_left_out : report->calls_left_out;

	out_format("# Left out: %s %s, with %s", count_text(rows).text, rows_noun(report, rows),
		   counted(count, by_samples ? "sample" : "call").text);
	if (report->self_left_out || !by_samples)
		out_format(" and %s of %s (%s)", amount_text(report->self_left_out).text,
			   amount_title("self time").text,
			   share_text(report->self_left_out, report->wholes[WHOLE_TIME]).text);
	out_text(".\n");
}

/* CSV has no heading, so this goes to stderr. */
static void log_summary(const struct report *report)
{
	if (report->summary.runs > 1)
		log_message("these are medians of %zu runs%s", report->summary.runs,
			    report->selection->counter ? ", or means where they rest on samples" :
							 "");
	if (report->shown < report->rows.count)
		log_message("these are the first %zu of %zu rows", report->shown,
			    report->rows.count);
}

static void json_sampling(struct json *json, const struct report *report)
{
	const struct trace *trace = report->selection->trace;
	const struct trace_counter *counter = &trace->counters.items[report->selection->counter];

	json_open(json, "sampling", '{');
	json_string(json, "event", counter->name);
	json_known_number(json, "hz", counter->hz);
	json_bool(json, "kernel", counter->flags & COUNTER_HAS_KERNEL);
	json_number(json, "samples", report_sum(report, METRIC_SAMPLES, FIGURE_SELF));
	json_number(json, "lost_samples", trace->end->lost_samples);
	json_amount(json, "outside_ns", report_sum(report, METRIC_SAMPLED_TIME, FIGURE_SELF));
	if (!(counter->flags & COUNTER_IS_TIME))
		json_number(json, "count", report_sum(report, METRIC_SAMPLE_WEIGHT, FIGURE_SELF));
	json_close(json, '}');
}

static void json_totals(struct json *json, const struct report *report)
{
	const struct summary *summary = &report->summary;

	json_amount(json, "total_ns", report_sum(report, METRIC_TIME, FIGURE_SELF));
	json_number(json, "calls", report_sum(report, METRIC_CALLS, FIGURE_SELF));
	if (summary->runs > 1) {
		json_number(json, "runs", summary->runs);
		json_amount(json, "total_spread_ns",
			    report_sum(report, METRIC_TIME, FIGURE_SPREAD));
		json_number(json, "calls_spread", report_sum(report, METRIC_CALLS, FIGURE_SPREAD));
	}
	if (report->selection->counter)
		json_sampling(json, report);
	add_imbalance(NULL, json, report);
	json_relative_to(json, report->style->relative_to, report->wholes[WHOLE_TIME]);
	if (report->style->top) {
		json_open(json, "left_out", '{');
		json_number(json, "rows", report->rows.count - report->shown);
		json_number(json, "calls", report->calls_left_out);
		json_amount(json, "self_ns", report->self_left_out);
		json_close(json, '}');
	}
}

static void add_marks(char **label, const struct report_row *row)
{
	const char *module = row->function ? text_basename(row->function->module) : "";

	if (row->is_always_inlined)
		text_append(label, " [inlined]");
	text_append(label, "%s", untimed_mark(row->untimed));
	if (row->function && !row->line)
		text_append(label, "%s", step_mark(row->function->step));
	if (row->function && row->function->is_open_ended && !row->line)
		text_append(label, OPEN_ENDED_MARK);
	if (row->is_sampled && strcmp(row->label, module) != 0 &&
	    !(row->line && (row->line->number || !*module)))
		text_append(label, " [%s%s%s]", row->line ? "no line" : "sampled",
			    *module ? " in " : "", module);
}

/* The caller frees it. */
static char *label_of(const struct report *report, const struct report_row *row)
{
	char *label = text_copy(row->label);
	AUTO_FREE char *source = report->style->srcline && row->function ?
					 definition_text(report->selection->trace, row->function) :
					 NULL;

	if (!report->style->bare_names)
		add_marks(&label, row);
	if (source)
		text_append(&label, " [%s]", source);
	return label;
}

/* The columns that JSON and CSV have for what a row is of. The function is placed at its line. */
static void put_subject(struct table *table, const struct report *report,
			const struct report_row *row, const struct logical_function *function)
{
	static const struct trace_process no_process = { .origin = "", .host = "" };
	const struct trace_process *process = row->process ?: &no_process;
	const unsigned rows = 1U << report->style->group_by;

	table_text(table, row->function ? data_name(function) : row->name, NULL, "name",
		   .except = NOT_IN_JSON);
	if (rows & FUNCTION_ROWS) {
		table_text(table, function->file, NULL, "file", .except = NOT_IN_JSON);
		table_number(table, function->line, NULL, "line", .except = NOT_IN_JSON,
			     .is_optional = true);
		table_text(table, function->module, NULL, "module", .except = NOT_IN_JSON);
	} else if (rows & ROWS(PROCESS)) {
		table_text(table, process_host(report->selection->trace, process), NULL, "host",
			   .is_optional = true);
		table_text(table, process->origin, NULL, "trace", .is_optional = true);
		table_number(table, process->run, NULL, "run");
	} else if (rows & CODE_ROWS) {
		table_text(table, row->group ? row->group->path : "", NULL, "path",
			   .is_optional = true);
	}
	/* All lines are sampled, and no thread or process is. */
	if (report->selection->counter && rows & CALL_ROWS) {
		table_flag(table, row->is_sampled, NULL, "sampled");
		table_duration(table, row->sampled, NULL, "sampled_ns", .except = NOT_IN_CSV);
	}
}

/* JSON has the arguments as a list, and CSV as text. */
static void put_values(struct table *table, struct json *json, const struct value_row *row)
{
	AUTO_FREE byte_buffer arguments = { 0 };
	AUTO_FREE byte_buffer result = { 0 };

	json_values(json, report_values(row));
	put_arguments(&arguments, report_values(row));
	put_result(&result, "", report_values(row));
	vector_push(&arguments, '\0');
	vector_push(&result, '\0');
	table_figure(table, (char *)arguments.items, NULL, "arguments", .except = NOT_IN_JSON);
	table_figure(table, (char *)result.items, NULL, "result", .except = NOT_IN_JSON);
	table_flag(table, row->is_rest, NULL, "other_values");
}

static void put_row(struct table *table, const struct report *report, const struct report_row *row,
		    const char *title, bool with_folded)
{
	struct json *json = table_row(table);
	struct logical_function function =
		row->function ? *row->function : (struct logical_function){ 0 };
	AUTO_FREE char *label = report->style->format == FORMAT_TEXT ? label_of(report, row) : NULL;
	AUTO_FREE char *folded = NULL; /* as a list of patterns */

	if (row->line) {
		function.file = row->line->file;
		function.line = row->line->number;
	}
	if (row->function)
		json_function(json, &function);
	else
		json_string(json, "name", row->name);
	if (row->function && !row->line)
		json_bool(json, "always_inlined", row->is_always_inlined);
	for (uint64_t rest = (json ? report->known : report->style->fields) & ~FIELD(NAME); rest;
	     rest &= rest - 1) {
		const struct column column = report_column(__builtin_ctzll(rest));
		const struct cell cell = report_cell(report, row, __builtin_ctzll(rest));

		table_put(table, &column, &cell);
	}
	table_text(table, label, title);
	put_subject(table, report, row, &function);
	if (report->values)
		put_values(table, json, row->by_value);
	vector_each(name, &function.folded)
		text_append(&folded, "%s%s", folded ? ";" : "", *name);
	table_text(table, folded, NULL, with_folded ? "folded" : NULL, .except = NOT_IN_JSON);
	json_extent(json, "untimed", row->untimed);
	table_text(table, extent_word(row->untimed), NULL, report->has_untimed ? "untimed" : NULL,
		   .except = NOT_IN_JSON);
	table_text(table, function.instance, NULL, report->has_instances ? "instance" : NULL,
		   .except = NOT_IN_JSON);
	table_text(table, function.python_module, NULL, report->has_python ? "python_module" : NULL,
		   .except = NOT_IN_JSON);
	table_text(table, step_word(function.step), NULL, report->has_steps ? "step" : NULL,
		   .except = NOT_IN_JSON);
	if (report->known & TWIN_FIELDS(ERROR)) {
		json_bool(json, "total_within_error",
			  report_is_within_error(report, row, REPORT_TOTAL));
		json_bool(json, "self_within_error",
			  report_is_within_error(report, row, REPORT_SELF));
	}
}

static void print_table(struct document *document, const struct report *report)
{
	const enum group_by by = report->style->group_by;
	const struct report_row blank = { .name = "",
					  .label = "",
					  .by_value = &(struct value_row){ 0 } };
	AUTO_FREE char *title = text_copy(by == GROUP_BY_THREAD ? "task name" : group_noun(by));
	struct table *table = table_open(document, group_plural(by), TABLE_RULED);
	bool with_folded = false;

	*title = (char)toupper(*title);
	vector_each(row, &report->rows)
		with_folded |= row->function && row->function->folded.count;
	table_titles(table);
	put_row(table, report, &blank, title, with_folded);
	for (size_t i = 0; i < report->shown && !output.closed; i++)
		put_row(table, report, &report->rows.items[i], title, with_folded);
	table_close(table);
}

void print_report(const struct report *report)
{
	struct document document = { .format = report->style->format };
	const bool is_text = document.format == FORMAT_TEXT;

	if (is_text)
		add_report_heading(&document, report);
	document_heading(&document, report->selection, 0);
	if (document.format == FORMAT_CSV)
		log_summary(report);
	else if (!is_text)
		json_totals(&document.json, report);
	print_table(&document, report);
	if (is_text && report->shown < report->rows.count)
		print_left_out(report);
	document_end(&document);
}
