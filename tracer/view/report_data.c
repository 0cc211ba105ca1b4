/* A report as CSV or JSON. */
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "output/csv.h"
#include "view/heading.h"
#include "view/report.h"
#include "view/values.h"

static void print_csv_values(const struct value_row *row)
{
	AUTO_FREE byte_buffer arguments = { 0 };
	AUTO_FREE byte_buffer result = { 0 };

	put_arguments(&arguments, report_values(row));
	put_result(&result, "", report_values(row));
	vector_push(&arguments, '\0');
	vector_push(&result, '\0');
	out_text(",");
	print_csv_value((char *)arguments.items);
	out_text(",");
	print_csv_value((char *)result.items);
	out_text(row->is_rest ? ",true" : ",false");
}

static void log_report_caveats(const struct report *report)
{
	const struct trace *trace = report->selection->trace;

	log_trace_caveats(report->selection);
	if (report->summary.runs > 1)
		log_message("these are medians of %zu runs%s", report->summary.runs,
			    report->style->counter ? ", or means where they rest on samples" : "");
	if (report->shown < report->rows.count)
		log_message("these are the first %zu of %zu rows", report->shown,
			    report->rows.count);
	if (report->style->counter && trace->end->lost_samples)
		warning("%s lacks %s lost sample%s", trace->path,
			count_text(trace->end->lost_samples).text,
			plural(trace->end->lost_samples));
}

/* All lines are sampled, and no thread or process is. */
static bool marks_sampled(const struct report *report)
{
	return report->style->counter && !is_by_task(report->style->group_by) &&
	       report->style->group_by != GROUP_BY_LINE;
}

/* The row's function, placed at the row's line if it is one. */
static struct logical_function function_of(const struct report_row *row)
{
	struct logical_function function = *row->function;

	if (row->line) {
		function.file = row->line->file;
		function.line = row->line->number;
	}
	return function;
}

static bool has_folded(const struct report *report)
{
	vector_each(row, &report->rows)
		if (row->function && row->function->folded.count)
			return true;
	return false;
}

/* As a list of patterns. */
static void print_csv_folded(const name_list *names)
{
	AUTO_FREE byte_buffer text = { 0 };

	vector_each(name, names) {
		put_bytes(&text, ";", name > names->items);
		put_bytes(&text, *name, strlen(*name));
	}
	vector_push(&text, '\0');
	out_text(",");
	print_csv_text((char *)text.items);
}

static void print_csv_titles(const struct report *report, bool with_folded)
{
	enum group_by by = report->style->group_by;

	for (int field = 0; field < REPORT_NAME; field++)
		if (report->style->fields & 1ULL << field)
			out_format("%s,", report_columns[field].key);
	if (by == GROUP_BY_THREAD)
		out_text("name");
	else if (by == GROUP_BY_PROCESS)
		out_text("name,host,trace,run");
	else
		out_text(joins_functions(by) ? "name,path" : "name,file,line,module");
	if (marks_sampled(report))
		out_text(",sampled");
	if (report->values)
		out_text(",arguments,result,other_values");
	out_text(with_folded ? ",folded\n" : "\n");
}

static void print_csv_row(const struct report *report, const struct report_row *row,
			  bool with_folded)
{
	for (int field = 0; field < REPORT_NAME; field++) {
		if (!(report->style->fields & 1ULL << field))
			continue;
		if (!report_row_has(row, field)) {
			out_text(",");
			continue;
		}
		if (report_columns[field].unit == COLUMN_PERCENT) {
			struct short_text percent =
				share_text(row->values[field], report_whole(report, field));

			out_bytes(percent.text, strcspn(percent.text, "%"));
		} else {
			out_number(row->values[field], 0);
		}
		out_text(",");
	}
	print_csv_text(row->name);
	if (row->function) {
		struct logical_function function = function_of(row);

		out_text(",");
		print_csv_text(function.file);
		out_format(",%.0" PRIu64 ",", function.line);
		print_csv_text(function.module);
	} else if (row->group) {
		out_text(",");
		print_csv_text(row->group->path);
	} else if (row->process) {
		out_text(",");
		print_csv_text(process_host(report->selection->trace, row->process));
		out_text(",");
		print_csv_text(row->process->origin);
		out_format(",%" PRIu64, row->process->run);
	}
	if (marks_sampled(report))
		out_text(row->is_sampled ? ",true" : ",false");
	if (row->by_value)
		print_csv_values(row->by_value);
	if (with_folded && row->function)
		print_csv_folded(&row->function->folded);
	out_text("\n");
}

void print_report_csv(const struct report *report)
{
	const bool with_folded = has_folded(report);

	log_report_caveats(report);
	print_csv_titles(report, with_folded);
	for (size_t i = 0; i < report->shown; i++)
		print_csv_row(report, &report->rows.items[i], with_folded);
}

static void json_row(struct json *json, const struct report *report, const struct report_row *row)
{
	json_open(json, NULL, '{');
	if (row->function) {
		struct logical_function function = function_of(row);

		json_function(json, &function);
		if (!row->line)
			json_bool(json, "always_inlined", row->is_always_inlined);
	} else {
		json_string(json, "name", row->name);
	}
	if (row->group)
		json_known_string(json, "path", row->group->path);
	if (row->process) {
		json_known_string(json, "host",
				  process_host(report->selection->trace, row->process));
		json_known_string(json, "trace", row->process->origin);
		json_number(json, "run", row->process->run);
	}
	if (marks_sampled(report)) {
		json_bool(json, "sampled", row->is_sampled);
		json_number(json, "sampled_ns", row->sampled);
	}
	if (row->by_value) {
		json_values(json, report_values(row->by_value));
		json_bool(json, "other_values", row->by_value->is_rest);
	}
	for (int field = 0; field < REPORT_NAME; field++) {
		const struct report_column *column = &report_columns[field];

		if (!(report->known & 1ULL << field))
			continue;
		if (!report_row_has(row, field))
			json_null(json, column->key);
		else if (column->unit == COLUMN_PERCENT)
			json_percent(json, column->key, row->values[field],
				     report_whole(report, field));
		else
			json_number(json, column->key, row->values[field]);
	}
	if (report->known & TWIN_FIELDS(ERROR)) {
		json_bool(json, "total_within_error",
			  report_is_within_error(report, row, REPORT_TOTAL));
		json_bool(json, "self_within_error",
			  report_is_within_error(report, row, REPORT_SELF));
	}
	json_close(json, '}');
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
		json_number(json, "total_ns", report->whole);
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

void print_report_json(const struct report *report)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_heading(&json, report->selection);
	json_overhead(&json, report->selection);
	json_totals(&json, report);
	json_open(&json, group_plural(report->style->group_by), '[');
	for (size_t i = 0; i < report->shown; i++)
		json_row(&json, report, &report->rows.items[i]);
	json_close(&json, ']');
	json_close(&json, '}');
}
