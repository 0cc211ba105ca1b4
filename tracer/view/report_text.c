#include <ctype.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "view/heading.h"
#include "view/report.h"

#define NAME_RULE 20
#define MARKED_FIELDS (FIELD(TOTAL) | FIELD(SELF) | TWIN_FIELDS(AVG))

static bool is_shown(const struct report *report, int field)
{
	return report->style->fields & 1ULL << field;
}

static bool is_marked(const struct report *report, const struct report_row *row, int field)
{
	return MARKED_FIELDS & 1ULL << field &&
	       report_is_within_error(report, row,
				      field < REPORT_SELF ? REPORT_TOTAL : REPORT_SELF);
}

static bool has_marks(const struct report *report)
{
	for (size_t i = 0; i < report->shown && report->known & TWIN_FIELDS(ERROR); i++)
		for (int field = 0; field < REPORT_NAME; field++)
			if (is_shown(report, field) &&
			    is_marked(report, &report->rows.items[i], field))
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
	else if (SPREAD_FIELDS & ~report_fields_lacking(report->selection, 0))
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
	if (trace->end->lost_samples)
		out_format("# Lost %s sample%s.\n", count_text(trace->end->lost_samples).text,
			   plural(trace->end->lost_samples));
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

static void print_heading(const struct report *report)
{
	const struct selection *selection = report->selection;
	const struct report_style *style = report->style;

	print_command(selection->trace);
	print_totals(report);
	print_imbalance(&report->processes);
	if (style->counter)
		print_sampling(report);
	else
		print_unused_samples(selection);
	print_idle_runs(selection);
	print_rare(count_rare(report), "row");
	if (style->relative_to) {
		out_text("# Relative to ");
		out_printable(style->relative_to);
		out_format(": 100%% is %s.\n", duration_text(report->whole).text);
	}
	print_filters(selection);
	print_overhead(selection);
	if (has_marks(report))
		out_text(
			"# A time with ? is within the calibration's error: it may be all the tracer's.\n");
	print_caveats(selection->trace);
	if (style->srcline || style->group_by == GROUP_BY_FILE ||
	    style->group_by == GROUP_BY_DIRECTORY)
		print_lack_of_sources(selection->trace);
	if (report->values)
		print_value_caveats(report);
}

/* With --relative-to, a percentage can have any number of digits. */
static void find_widths(const struct report *report, size_t widths[REPORT_NAME])
{
	for (int field = 0; field < REPORT_NAME; field++) {
		uint64_t most = 0;

		widths[field] = report_columns[field].width;
		if (!is_shown(report, field) || report_columns[field].unit != COLUMN_PERCENT)
			continue;
		for (size_t i = 0; i < report->shown; i++)
			most = MAX(most, report->rows.items[i].values[field]);
		widths[field] = MAX(widths[field],
				    strlen(share_text(most, report_whole(report, field)).text));
	}
}

static void print_titles(const struct report *report, const size_t *widths)
{
	enum group_by by = report->style->group_by;
	const char *noun = by == GROUP_BY_THREAD ? "task name" : group_noun(by);

	out_style(STYLE_BOLD);
	for (int field = 0; field < REPORT_NAME; field++)
		if (is_shown(report, field))
			out_right(report_columns[field].title, 2 + widths[field]);
	out_format("  %c%s", toupper(*noun), noun + 1);
	out_style(STYLE_PLAIN);
	out_text("\n");
	for (int field = 0; field <= REPORT_NAME; field++) {
		if (field == REPORT_NAME || is_shown(report, field)) {
			out_text("  ");
			out_repeat('=', field == REPORT_NAME ? NAME_RULE : widths[field]);
		}
	}
	out_text("\n");
}

static void print_sampled_mark(const struct report_row *row)
{
	const char *module = row->function ? text_basename(row->function->module) : "";

	if (row->line && (row->line->number || !*module))
		return;
	out_text(row->line ? " [no line" : " [sampled");
	if (*module) {
		out_text(" in ");
		out_printable(module);
	}
	out_text("]");
}

static void print_row(const struct report *report, const struct report_row *row,
		      const size_t *widths)
{
	out_text("  ");
	for (int field = 0; field < REPORT_NAME; field++) {
		uint64_t value = row->values[field];

		if (!is_shown(report, field))
			continue;
		if (!report_row_has(row, field)) {
			out_right("-", widths[field]);
		} else if (report_columns[field].unit == COLUMN_TIME) {
			out_repeat(' ', widths[field] - DURATION_WIDTH);
			out_duration(value);
		} else if (report_columns[field].unit == COLUMN_PERCENT) {
			out_right(share_text(value, report_whole(report, field)).text,
				  widths[field]);
		} else {
			out_number(value, widths[field]);
		}
		out_text(is_marked(report, row, field) ? "? " : "  ");
	}
	out_printable(row->label);
	if (row->is_always_inlined && !report->style->bare_names)
		out_text(" [inlined]");
	if (row->function && row->function->is_open_ended && !row->line &&
	    !report->style->bare_names)
		out_text(OPEN_ENDED_MARK);
	if (row->is_sampled && !report->style->bare_names)
		print_sampled_mark(row);
	if (report->style->srcline && row->function)
		print_source(report->selection->trace, row->function);
	out_text("\n");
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
			   share_text(report->self_left_out, report->whole).text);
	out_text(".\n");
}

void print_report_text(const struct report *report)
{
	size_t widths[REPORT_NAME];

	find_widths(report, widths);
	print_heading(report);
	print_titles(report, widths);
	for (size_t i = 0; i < report->shown; i++)
		print_row(report, &report->rows.items[i], widths);
	if (report->shown < report->rows.count)
		print_left_out(report);
}
