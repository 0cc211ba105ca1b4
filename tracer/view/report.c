#include "view/report.h"

#include <ctype.h>

#include "base/text.h"
#include "view/heading.h"
#include "view/values.h"

/* After the fields come the columns that say what a row is of. Text has the first alone. */
enum {
	AT_LABEL = REPORT_NAME,
	AT_NAME,
	AT_FILE,
	AT_LINE,
	AT_MODULE,
	AT_PATH,
	AT_HOST,
	AT_TRACE,
	AT_RUN,
	AT_SAMPLED,
	AT_SAMPLED_TIME,
	AT_ARGUMENTS,
	AT_RESULT,
	AT_OTHER_VALUES,
	AT_FOLDED,
	AT_TOTAL_IN_ERROR,
	AT_SELF_IN_ERROR,
	COLUMNS
};

static bool is_shown(const struct report *report, int field)
{
	return report->style->fields & 1ULL << field;
}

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

static void print_value_caveats(const struct report *report)
{
	bool any_values = false, any_rest = false;

	vector_each(row, &report->rows) {
		any_values |= row->by_value->values.count > 0;
		any_rest |= row->by_value->is_rest;
	}
	if (any_rest)
		out_format(
			"# Past %s rows for a function, or %d MiB in all, calls share the row <other values>.\n",
			count_text(MAX_VALUE_ROWS).text, MAX_VALUE_BYTES >> 20);
	else if (!any_values)
		out_text("# None of these calls has values: record with -A, -R or -a.\n");
}

/* Without calls there are only samples, which give means. */
static bool has_medians(const struct summary *summary)
{
	return summary->runs > 1 && (!summary->samples || summary->time.median > summary->outside);
}

static void print_totals(const struct report *report)
{
	const struct summary *summary = &report->summary;
	size_t threads = report->selection->threads.count, rows = report->rows.count;

	out_format("# Total: %s", duration_text(summary->time.median).text);
	if (has_medians(summary))
		out_format(" \u00b1 %s", duration_text(summary->time.spread).text);
	out_format(", %s call%s", count_text(summary->calls.median).text,
		   plural(summary->calls.median));
	if (report->style->group_by != GROUP_BY_THREAD)
		out_format(", %s %s", count_text(rows).text, rows_noun(report, rows));
	out_format(", %s thread%s", count_text(threads).text, plural(threads));
	if (has_medians(summary))
		out_format(
			" in all\n# Medians of %s runs; half of the runs lie within \u00b1 of each.",
			count_text(summary->runs).text);
	else if (summary->runs > 1)
		out_format(" in all\n# Means of %s runs.", count_text(summary->runs).text);
	else if (selection_can(report->selection, CAP_RUNS))
		out_text(", summed over the runs");
	out_text("\n");
}

static size_t count_rare(const struct report *report)
{
	size_t count = 0;

	vector_each(row, &report->rows)
		count += !row->is_sampled && !row->values[REPORT_CALLS] &&
			 !row->values[REPORT_TOTAL];
	return report->summary.runs > 1 ? count : 0;
}

static void print_sampling(const struct report *report)
{
	const struct summary *summary = &report->summary;
	const struct trace *trace = report->selection->trace;
	const struct trace_counter *counter = &trace->counters.items[report->style->counter];
	uint64_t in_rows = 0;

	out_format("# Samples: %s of ", count_text(summary->samples).text);
	out_printable(counter->name);
	if (counter->hz)
		out_format(" at %s Hz", count_text(counter->hz).text);
	if (!(counter->flags & COUNTER_IS_TIME))
		out_format(", which count %s%s", count_text(summary->count).text,
			   summary->runs > 1 ? " a run" : "");
	if (!(counter->flags & COUNTER_HAS_KERNEL))
		out_text(", in user space");
	if (summary->outside && summary->outside < summary->time.median)
		out_format("; they add %s outside any call", duration_text(summary->outside).text);
	out_text(".\n");
	vector_each(row, &report->rows)
		in_rows += row->values[REPORT_SELF];
	if (report->style->group_by == GROUP_BY_LINE && is_shown(report, REPORT_SELF) &&
	    summary->runs == 1 && in_rows < summary->time.median)
		out_format(
			"# No line has the other %s: time off the CPU, or where no sample fell.\n",
			duration_text(summary->time.median - in_rows).text);
}

static void print_imbalance(const struct process_rows *processes)
{
	if (processes->images.count > 1 && processes->mean)
		out_format(
			"# Imbalance: the most self time is %s of the mean (least %s, mean %s, most %s).\n",
			share_text(processes->most, processes->mean).text,
			duration_text(processes->least).text, duration_text(processes->mean).text,
			duration_text(processes->most).text);
}

static void print_summary(const struct report *report)
{
	print_command(report->selection->trace);
	print_totals(report);
	print_imbalance(&report->processes);
	if (report->style->counter)
		print_sampling(report);
	print_rare(count_rare(report), "row");
	print_relative_to(report->style->relative_to, report->wholes[WHOLE_TIME]);
}

static void print_legend(const struct report *report)
{
	const struct report_style *style = report->style;

	if (has_marks(report))
		print_error_legend();
	if (style->srcline || style->group_by == GROUP_BY_FILE ||
	    style->group_by == GROUP_BY_DIRECTORY)
		print_lack_of_sources(report->selection->trace);
	if (report->values)
		print_value_caveats(report);
}

static void print_left_out(const struct report *report)
{
	size_t rows = report->rows.count - report->shown;
	bool by_samples = report->style->counter && !report->calls_left_out;
	uint64_t count = by_samples ? report->samples_left_out : report->calls_left_out;

	out_format("# Left out: %s %s, with %s %s%s", count_text(rows).text,
		   rows_noun(report, rows), count_text(count).text, by_samples ? "sample" : "call",
		   plural(count));
	if (report->self_left_out || !by_samples)
		out_format(" and %s of self time (%s)", duration_text(report->self_left_out).text,
			   share_text(report->self_left_out, report->wholes[WHOLE_TIME]).text);
	out_text(".\n");
}

/* CSV has no heading, so this goes to stderr. */
static void log_summary(const struct report *report)
{
	if (report->summary.runs > 1)
		log_message("these are medians of %zu runs%s", report->summary.runs,
			    report->style->counter ? ", or means where they rest on samples" : "");
	if (report->shown < report->rows.count)
		log_message("these are the first %zu of %zu rows", report->shown,
			    report->rows.count);
}

static void json_sampling(struct json *json, const struct report *report)
{
	const struct trace *trace = report->selection->trace;
	const struct trace_counter *counter = &trace->counters.items[report->style->counter];

	json_open(json, "sampling", '{');
	json_string(json, "event", counter->name);
	json_known_number(json, "hz", counter->hz);
	json_bool(json, "kernel", counter->flags & COUNTER_HAS_KERNEL);
	json_number(json, "samples", report->summary.samples);
	json_number(json, "lost_samples", trace->end->lost_samples);
	json_number(json, "outside_ns", report->summary.outside);
	if (!(counter->flags & COUNTER_IS_TIME))
		json_number(json, "count", report->summary.count);
	json_close(json, '}');
}

static void json_imbalance(struct json *json, const struct process_rows *processes)
{
	json_open(json, "imbalance", '{');
	json_number(json, "min_ns", processes->least);
	json_number(json, "avg_ns", processes->mean);
	json_number(json, "max_ns", processes->most);
	json_percent(json, "max_of_mean_percent", processes->most, processes->mean);
	json_close(json, '}');
}

static void json_totals(struct json *json, const struct report *report)
{
	const struct summary *summary = &report->summary;

	json_number(json, "total_ns", summary->time.median);
	json_number(json, "calls", summary->calls.median);
	if (summary->runs > 1) {
		json_number(json, "runs", summary->runs);
		json_number(json, "total_spread_ns", summary->time.spread);
		json_number(json, "calls_spread", summary->calls.spread);
	}
	if (report->style->counter)
		json_sampling(json, report);
	if (report->style->group_by == GROUP_BY_PROCESS)
		json_imbalance(json, &report->processes);
	if (report->style->relative_to) {
		json_open(json, "relative_to", '{');
		json_string(json, "name", report->style->relative_to);
		json_number(json, "total_ns", report->wholes[WHOLE_TIME]);
		json_close(json, '}');
	}
	if (report->style->top) {
		json_open(json, "left_out", '{');
		json_number(json, "rows", report->rows.count - report->shown);
		json_number(json, "calls", report->calls_left_out);
		json_number(json, "self_ns", report->self_left_out);
		json_close(json, '}');
	}
}

static bool has_folded(const struct report *report)
{
	vector_each(row, &report->rows)
		if (row->function && row->function->folded.count)
			return true;
	return false;
}

static void list_columns(const struct report *report, const char *title, struct column *columns)
{
	const struct report_style *style = report->style;
	const unsigned rows = 1U << style->group_by;
	const bool is_function = rows & (ROWS(FUNCTION) | ROWS(VALUE) | ROWS(LINE));
	const bool is_process = rows & ROWS(PROCESS), is_value = rows & ROWS(VALUE);
	/* All lines are sampled, and no thread or process is. */
	const bool marks_sampled = style->counter && rows & CALL_ROWS;
	const bool has_errors = report->known & TWIN_FIELDS(ERROR);
	/* JSON has more to say of a function and its values, so add_row writes those members. */
	const struct {
		bool is_there;
		struct column column;
	} others[COLUMNS - AT_LABEL] = {
		{ true, { COLUMN_TEXT, .title = title } },
		{ true, { COLUMN_TEXT, .key = "name", .except = NOT_IN_JSON } },
		{ is_function, { COLUMN_TEXT, .key = "file", .except = NOT_IN_JSON } },
		{ is_function, { COLUMN_NUMBER, .key = "line", .except = NOT_IN_JSON } },
		{ is_function, { COLUMN_TEXT, .key = "module", .except = NOT_IN_JSON } },
		{ joins_functions(style->group_by), { COLUMN_TEXT, .key = "path" } },
		{ is_process, { COLUMN_TEXT, .key = "host" } },
		{ is_process, { COLUMN_TEXT, .key = "trace" } },
		{ is_process, { COLUMN_NUMBER, .key = "run" } },
		{ marks_sampled, { COLUMN_FLAG, .key = "sampled" } },
		{ marks_sampled, { COLUMN_DURATION, .key = "sampled_ns", .except = NOT_IN_CSV } },
		{ is_value, { COLUMN_FIGURE, .key = "arguments", .except = NOT_IN_JSON } },
		{ is_value, { COLUMN_FIGURE, .key = "result", .except = NOT_IN_JSON } },
		{ is_value, { COLUMN_FLAG, .key = "other_values" } },
		{ has_folded(report), { COLUMN_TEXT, .key = "folded", .except = NOT_IN_JSON } },
		{ has_errors, { COLUMN_FLAG, .key = "total_within_error", .except = NOT_IN_CSV } },
		{ has_errors, { COLUMN_FLAG, .key = "self_within_error", .except = NOT_IN_CSV } },
	};
	const uint64_t fields = style->format == FORMAT_JSON ? report->known : style->fields;

	for (int field = 0; field < REPORT_NAME; field++)
		if (fields & 1ULL << field)
			columns[field] = report_column(field);
	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (others[i].is_there)
			columns[AT_LABEL + i] = others[i].column;
}

static void put_text(byte_buffer *buffer, const char *text)
{
	put_bytes(buffer, text, strlen(text));
}

static void put_marks(byte_buffer *label, const struct report_row *row)
{
	const char *module = row->function ? text_basename(row->function->module) : "";

	if (row->is_always_inlined)
		put_text(label, " [inlined]");
	if (row->function && row->function->is_open_ended && !row->line)
		put_text(label, OPEN_ENDED_MARK);
	if (!row->is_sampled || (row->line && (row->line->number || !*module)))
		return;
	put_text(label, row->line ? " [no line" : " [sampled");
	put_text(label, *module ? " in " : "");
	put_text(label, module);
	put_text(label, "]");
}

static void put_label(byte_buffer *label, const struct report *report, const struct report_row *row)
{
	AUTO_FREE char *source = report->style->srcline && row->function ?
					 definition_text(report->selection->trace, row->function) :
					 NULL;

	put_text(label, row->label);
	if (!report->style->bare_names)
		put_marks(label, row);
	if (source) {
		put_text(label, " [");
		put_text(label, source);
		put_text(label, "]");
	}
}

/* Ends the string in the buffer, and empties the buffer for the next row. */
static struct cell finish_cell(byte_buffer *buffer)
{
	vector_push(buffer, '\0');
	buffer->count = 0;
	return TEXT_CELL((const char *)buffer->items);
}

/* What the rows are put together in, one after another. */
struct row_buffers {
	struct cell cells[COLUMNS];
	byte_buffer label, arguments, result, folded;
};

static void set_subject(struct cell *cells, const struct trace *trace, const struct report_row *row,
			const struct logical_function *function)
{
	cells[AT_NAME] = TEXT_CELL(row->name);
	if (row->function) {
		cells[AT_FILE] = TEXT_CELL(function->file);
		cells[AT_LINE] = known_number_cell(function->line);
		cells[AT_MODULE] = TEXT_CELL(function->module);
	} else if (row->group) {
		cells[AT_PATH] = known_text_cell(row->group->path);
	} else if (row->process) {
		cells[AT_HOST] = known_text_cell(process_host(trace, row->process));
		cells[AT_TRACE] = known_text_cell(row->process->origin);
		cells[AT_RUN] = NUMBER_CELL(row->process->run);
	}
	cells[AT_SAMPLED] = NUMBER_CELL(row->is_sampled);
	cells[AT_SAMPLED_TIME] = NUMBER_CELL(row->sampled);
	cells[AT_OTHER_VALUES] = NUMBER_CELL(row->by_value && row->by_value->is_rest);
}

/* CSV has a row's values as text, and its folded names as a list of patterns. */
static void set_csv_texts(struct row_buffers *buffers, const struct report_row *row,
			  const name_list *folded)
{
	if (row->by_value) {
		put_arguments(&buffers->arguments, report_values(row->by_value));
		put_result(&buffers->result, "", report_values(row->by_value));
	}
	vector_each(name, folded) {
		put_bytes(&buffers->folded, ";", name > folded->items);
		put_text(&buffers->folded, *name);
	}
	buffers->cells[AT_ARGUMENTS] = finish_cell(&buffers->arguments);
	buffers->cells[AT_RESULT] = finish_cell(&buffers->result);
	buffers->cells[AT_FOLDED] = finish_cell(&buffers->folded);
}

static void add_row(struct table *table, const struct report *report, const struct report_row *row,
		    struct row_buffers *buffers)
{
	struct cell *cells = buffers->cells;
	struct logical_function function =
		row->function ? *row->function : (struct logical_function){ 0 };
	struct json *json = table_begin_row(table);

	if (row->line) {
		function.file = row->line->file;
		function.line = row->line->number;
	}
	for (uint64_t rest = (report->known | report->style->fields) & ~FIELD(NAME); rest;
	     rest &= rest - 1)
		cells[__builtin_ctzll(rest)] = report_cell(report, row, __builtin_ctzll(rest));
	set_subject(cells, report->selection->trace, row, &function);
	cells[AT_TOTAL_IN_ERROR] = NUMBER_CELL(report_is_within_error(report, row, REPORT_TOTAL));
	cells[AT_SELF_IN_ERROR] = NUMBER_CELL(report_is_within_error(report, row, REPORT_SELF));
	if (report->style->format == FORMAT_TEXT) {
		put_label(&buffers->label, report, row);
		cells[AT_LABEL] = finish_cell(&buffers->label);
	} else if (!json) {
		set_csv_texts(buffers, row, &function.folded);
	} else if (!row->function) {
		json_string(json, "name", row->name);
	} else {
		json_function(json, &function);
		if (!row->line)
			json_bool(json, "always_inlined", row->is_always_inlined);
		if (row->by_value)
			json_values(json, report_values(row->by_value));
	}
	table_row(table, cells, COLUMNS);
}

static void print_table(struct document *document, const struct report *report)
{
	const enum group_by by = report->style->group_by;
	AUTO_FREE char *title = text_copy(by == GROUP_BY_THREAD ? "task name" : group_noun(by));
	struct column columns[COLUMNS] = { 0 };
	struct row_buffers buffers = { 0 };

	*title = (char)toupper(*title);
	list_columns(report, title, columns);

	struct table *table = table_open(document, group_plural(by), columns, COLUMNS, TABLE_RULED);

	for (size_t i = 0; i < report->shown && !output.closed; i++)
		add_row(table, report, &report->rows.items[i], &buffers);
	table_close(table);
	vector_deinit(&buffers.label);
	vector_deinit(&buffers.arguments);
	vector_deinit(&buffers.result);
	vector_deinit(&buffers.folded);
}

void print_report(const struct report *report)
{
	struct document document = { .format = report->style->format };
	const bool is_text = document.format == FORMAT_TEXT;

	if (is_text)
		print_summary(report);
	document_heading(&document, report->selection,
			 report->style->counter ? CAVEAT_UNUSED_SAMPLES : 0);
	if (is_text)
		print_legend(report);
	else if (document.format == FORMAT_JSON)
		json_totals(&document.json, report);
	else
		log_summary(report);
	print_table(&document, report);
	if (is_text && report->shown < report->rows.count)
		print_left_out(report);
	document_end(&document);
}
