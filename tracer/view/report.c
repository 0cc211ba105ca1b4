#include "view/report.h"

#include <ctype.h>
#include <inttypes.h>

#include "analysis/value_profile.h"
#include "base/text.h"
#include "base/units.h"
#include "view/csv.h"
#include "view/heading.h"
#include "view/values.h"

#define NAME_RULE 20
#define EXTREMES                                                                   \
	(1U << REPORT_TOTAL_MIN | 1U << REPORT_TOTAL_MAX | 1U << REPORT_SELF_MIN | \
	 1U << REPORT_SELF_MAX)

enum unit {
	UNIT_TIME,
	UNIT_PERCENT,
	UNIT_NUMBER,
};

static const struct column {
	const char *title, *key; /* the key is for JSON and CSV */
	enum unit unit;
	size_t width;
} columns[REPORT_NAME] = {
	[REPORT_TOTAL] = { "Total time", "total_ns", UNIT_TIME, 10 },
	[REPORT_TOTAL_PERCENT] = { "Total %", "total_percent", UNIT_PERCENT, 7 },
	[REPORT_TOTAL_AVG] = { "Total avg", "total_avg_ns", UNIT_TIME, 10 },
	[REPORT_TOTAL_MIN] = { "Total min", "total_min_ns", UNIT_TIME, 10 },
	[REPORT_TOTAL_MAX] = { "Total max", "total_max_ns", UNIT_TIME, 10 },
	[REPORT_SELF] = { "Self time", "self_ns", UNIT_TIME, 10 },
	[REPORT_SELF_PERCENT] = { "Self %", "self_percent", UNIT_PERCENT, 7 },
	[REPORT_SELF_AVG] = { "Self avg", "self_avg_ns", UNIT_TIME, 10 },
	[REPORT_SELF_MIN] = { "Self min", "self_min_ns", UNIT_TIME, 10 },
	[REPORT_SELF_MAX] = { "Self max", "self_max_ns", UNIT_TIME, 10 },
	[REPORT_TID] = { "TID", "tid", UNIT_NUMBER, 7 },
	[REPORT_CALLS] = { "Calls", "calls", UNIT_NUMBER, 10 },
	[REPORT_SIZE] = { "Size", "size", UNIT_NUMBER, 10 },
};

struct row {
	uint64_t values[REPORT_NAME]; /* for a percentage, its time */
	const char *name, *label;
	const struct routine *routine; /* if the row is one */
	const struct group *group; /* likewise */
	const struct value_row *by_value; /* if it has only some of the routine's calls */
	size_t position; /* keeps the sort stable */
};

struct report {
	const struct selection *selection;
	const struct report_style *style;
	struct grouping grouping; /* empty unless the rows are groups */
	struct profile profile;
	value_rows by_value;
	VECTOR(char *) value_labels;
	VECTOR(struct row) rows;
};

uint32_t report_fields_for(bool by_thread)
{
	if (!by_thread)
		return ((1U << REPORT_FIELDS) - 1) & ~(1U << REPORT_TID);
	return 1U << REPORT_TOTAL | 1U << REPORT_SELF | 1U << REPORT_SELF_PERCENT |
	       1U << REPORT_TID | 1U << REPORT_CALLS | 1U << REPORT_NAME;
}

static bool is_grouped(const struct report *report)
{
	return joins_routines(report->style->group_by);
}

static struct row *add_row(struct report *report, const struct tally *tally, const char *name)
{
	uint64_t divisor = tally->calls ?: 1;
	struct row row = {
		.values = {
			[REPORT_TOTAL] = tally->total,
			[REPORT_TOTAL_PERCENT] = tally->total,
			[REPORT_TOTAL_AVG] = tally->total_spread.sum / divisor,
			[REPORT_TOTAL_MIN] = tally->total_spread.min,
			[REPORT_TOTAL_MAX] = tally->total_spread.max,
			[REPORT_SELF] = tally->self,
			[REPORT_SELF_PERCENT] = tally->self,
			[REPORT_SELF_AVG] = tally->self_spread.sum / divisor,
			[REPORT_SELF_MIN] = tally->self_spread.min,
			[REPORT_SELF_MAX] = tally->self_spread.max,
			[REPORT_CALLS] = tally->calls,
		},
		.name = name,
		.label = name,
		.position = report->rows.count,
	};

	vector_push(&report->rows, row);
	return &vector_last(&report->rows);
}

static void add_threads(struct report *report)
{
	const struct selection *selection = report->selection;

	for (size_t i = 0; i < selection->threads.count; i++) {
		const struct trace_thread *thread =
			&selection->trace->threads.items[selection->threads.items[i]];

		add_row(report, &report->profile.threads[i], thread->name)->values[REPORT_TID] =
			thread->tid;
	}
}

static struct row *add_routine(struct report *report, const struct tally *tally,
			       const struct routine *routine)
{
	struct row *row = add_row(report, tally, routine->name);

	row->routine = routine;
	row->label = routine->label;
	row->values[REPORT_SIZE] = routine->function->size;
	return row;
}

static void add_routines(struct report *report)
{
	const struct names *names = &report->selection->names;

	for (size_t i = 0; i < names->routines.count; i++) {
		const struct tally *tally = &report->profile.routines[i];

		if (tally->calls || tally->total)
			add_routine(report, tally, &names->routines.items[i]);
	}
}

static struct cursor values_of(const struct value_row *row)
{
	return cursor_over(row->values.items, row->values.count);
}

static char *label_with_values(const struct routine *routine, const struct value_row *row)
{
	if (!row->is_rest && !row->values.count)
		return text_copy(routine->label);

	AUTO_FREE char *name = text_printable(routine->name);
	AUTO_FREE byte_buffer values = { 0 };

	vector_push(&values, '(');
	put_arguments(&values, values_of(row));
	vector_push(&values, ')');
	put_result(&values, " = ", values_of(row));
	vector_push(&values, '\0');
	/* A namesake's qualifier goes last. */
	return text_format("%s%s%s", name, row->is_rest ? "(<other values>)" : (char *)values.items,
			   routine->label + strlen(name));
}

/* So that f(9) comes before f(10) where the keys leave it open. */
static int by_routine_then_values(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(a->routine, b->routine)				   ?:
		       COMPARE(a->by_value->is_rest, b->by_value->is_rest) ?:
		       strverscmp(a->label, b->label)			   ?:
		       COMPARE(a->position, b->position);
}

static void add_values(struct report *report)
{
	vector_each(by_value, &report->by_value) {
		const struct routine *routine =
			&report->selection->names.routines.items[by_value->routine];
		struct row *row = add_routine(report, &by_value->tally, routine);

		row->by_value = by_value;
		row->label =
			vector_push(&report->value_labels, label_with_values(routine, by_value));
	}
	vector_sort(&report->rows, by_routine_then_values);
	for (size_t i = 0; i < report->rows.count; i++)
		report->rows.items[i].position = i;
}

static void add_groups(struct report *report)
{
	for (size_t i = 0; i < report->grouping.groups.count; i++) {
		const struct group *group = &report->grouping.groups.items[i];
		const struct tally *tally = &report->profile.routines[i];

		if (tally->calls || tally->total) {
			struct row *row = add_row(report, tally, group->name);

			row->group = group;
			row->label = group->label;
		}
	}
}

/* Names and tids go up, and all else down. */
static int compare_rows(const void *left, const void *right, void *argument)
{
	const struct report_style *style = argument;
	const struct row *a = left, *b = right;

	for (const enum report_field *key = style->keys; key < style->keys + style->key_count;
	     key++) {
		int order = *key == REPORT_NAME ? strcmp(a->name, b->name) :
						  COMPARE(b->values[*key], a->values[*key]);

		if (order)
			return *key == REPORT_TID ? -order : order;
	}
	return COMPARE(a->position, b->position);
}

static bool is_shown(const struct report *report, int field)
{
	return report->style->fields & 1U << field;
}

static void print_value_caveats(const struct report *report)
{
	bool any_values = false, any_rest = false;

	vector_each(row, &report->by_value) {
		any_values |= row->values.count > 0;
		any_rest |= row->is_rest;
	}
	if (any_rest)
		out_format(
			"# Past %s rows for a function, or %d MiB in all, calls share the row <other values>.\n",
			count_text(MOST_VALUE_ROWS).text, MOST_VALUE_BYTES >> 20);
	else if (!any_values)
		out_text("# None of these calls has values: record with -A, -R or -a.\n");
}

static void print_titles(const struct report *report)
{
	const struct selection *selection = report->selection;
	AUTO_FREE char *command = text_command(selection->trace->run->command);
	size_t threads = selection->threads.count, rows = report->rows.count;
	bool by_value = report->style->group_by == GROUP_BY_VALUE;
	const char *noun =
		report->style->by_thread ? "task name" : group_noun(report->style->group_by);

	out_text("# Command: ");
	out_printable(command);
	out_format("\n# Total: %s, %s call%s", duration_text(report->profile.time).text,
		   count_text(report->profile.calls).text, plural(report->profile.calls));
	if (!report->style->by_thread)
		out_format(", %s %s%s", count_text(rows).text, by_value ? "row" : noun,
			   plural(rows));
	out_format(", %s thread%s\n", count_text(threads).text, plural(threads));
	print_filters(selection);
	print_overhead(selection);
	print_caveats(selection->trace);
	if (report->style->srcline)
		print_lack_of_sources(selection->trace);
	if (by_value)
		print_value_caveats(report);
	out_style(STYLE_BOLD);
	for (int field = 0; field < REPORT_NAME; field++)
		if (is_shown(report, field))
			out_right(columns[field].title, 2 + columns[field].width);
	out_format("  %c%s", toupper(*noun), noun + 1);
	out_style(STYLE_PLAIN);
	out_text("\n");
	for (int field = 0; field <= REPORT_NAME; field++) {
		if (field == REPORT_NAME || is_shown(report, field)) {
			out_text("  ");
			out_repeat('=', field == REPORT_NAME ? NAME_RULE : columns[field].width);
		}
	}
	out_text("\n");
}

static void print_text(const struct report *report)
{
	print_titles(report);
	vector_each(row, &report->rows) {
		for (int field = 0; field < REPORT_NAME; field++) {
			if (!is_shown(report, field))
				continue;
			out_text("  ");
			if (columns[field].unit == UNIT_TIME)
				out_duration(row->values[field]);
			else if (columns[field].unit == UNIT_PERCENT)
				out_percent(row->values[field], report->profile.time);
			else
				out_number(row->values[field], columns[field].width);
		}
		out_text("  ");
		out_printable(row->label);
		if (report->style->srcline && row->routine)
			print_source(report->selection->trace, row->routine);
		out_text("\n");
	}
}

static void print_csv_values(const struct value_row *row)
{
	AUTO_FREE byte_buffer arguments = { 0 };
	AUTO_FREE byte_buffer result = { 0 };

	put_arguments(&arguments, values_of(row));
	put_result(&result, "", values_of(row));
	vector_push(&arguments, '\0');
	vector_push(&result, '\0');
	out_text(",");
	print_csv_value((char *)arguments.items);
	out_text(",");
	print_csv_value((char *)result.items);
	out_text(row->is_rest ? ",true" : ",false");
}

static void print_csv(const struct report *report)
{
	const struct trace *trace = report->selection->trace;
	AUTO_FREE char *filters = text_command(trace->run->filters);
	uint64_t lost = total_lost(trace->end);

	/* CSV has no place for caveats. */
	if (*filters)
		say("%s was recorded with %s", trace->path, filters);
	if (lost)
		warning("%s lacks %s lost call%s; 'ftr info' says why", trace->path,
			count_text(lost).text, plural(lost));
	for (size_t i = 1; i < trace->notes.count; i++)
		warning("%s", trace->notes.items[i].text);
	for (int field = 0; field < REPORT_NAME; field++)
		if (is_shown(report, field))
			out_format("%s,", columns[field].key);
	if (report->style->by_thread)
		out_text("name\n");
	else if (report->style->group_by == GROUP_BY_VALUE)
		out_text("name,file,line,module,arguments,result,other_values\n");
	else
		out_text(is_grouped(report) ? "name,path\n" : "name,file,line,module\n");
	vector_each(row, &report->rows) {
		for (int field = 0; field < REPORT_NAME; field++) {
			struct short_text percent =
				percent_text(row->values[field], report->profile.time);

			if (!is_shown(report, field))
				continue;
			if (columns[field].unit == UNIT_PERCENT)
				out_bytes(percent.text, strcspn(percent.text, "%"));
			else
				out_number(row->values[field], 0);
			out_text(",");
		}
		print_csv_text(row->name);
		if (row->routine) {
			out_text(",");
			print_csv_text(row->routine->file);
			out_format(",%.0" PRIu64 ",", row->routine->line);
			print_csv_text(row->routine->module);
		} else if (row->group) {
			out_text(",");
			print_csv_text(row->group->path);
		}
		if (row->by_value)
			print_csv_values(row->by_value);
		out_text("\n");
	}
}

static void print_json(const struct report *report)
{
	uint32_t fields = report_fields_for(report->style->by_thread);
	AUTO_FREE char *key = text_format(
		"%ss", report->style->by_thread ? "thread" : group_noun(report->style->group_by));
	struct json json = { 0 };

	if (is_grouped(report))
		fields &= ~REPORT_UNGROUPED_FIELDS;
	json_open(&json, NULL, '{');
	json_heading(&json, report->selection);
	json_overhead(&json, report->selection);
	json_number(&json, "total_ns", report->profile.time);
	json_number(&json, "calls", report->profile.calls);
	json_open(&json, key, '[');
	vector_each(row, &report->rows) {
		json_open(&json, NULL, '{');
		if (row->routine)
			json_routine(&json, row->routine);
		else
			json_string(&json, "name", row->name);
		if (row->group)
			json_known_string(&json, "path", row->group->path);
		if (row->by_value) {
			json_values(&json, values_of(row->by_value));
			json_bool(&json, "other_values", row->by_value->is_rest);
		}
		for (int field = 0; field < REPORT_NAME; field++)
			if (fields & 1U << field && columns[field].unit != UNIT_PERCENT)
				json_number(&json, columns[field].key, row->values[field]);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

void print_report(const struct selection *selection, const struct report_style *style)
{
	struct report report = { .selection = selection, .style = style };
	uint32_t used = style->format == FORMAT_JSON ? EXTREMES : style->fields;

	for (size_t i = 0; i < style->key_count; i++)
		used |= 1U << style->keys[i];
	if (is_grouped(&report))
		grouping_init(&report.grouping, &selection->names, style->group_by);
	if (style->group_by == GROUP_BY_VALUE)
		value_rows_init(&report.by_value, &report.profile, selection);
	else
		profile_init(&report.profile, selection,
			     is_grouped(&report) ? &report.grouping : NULL, used & EXTREMES);
	if (style->by_thread)
		add_threads(&report);
	else if (is_grouped(&report))
		add_groups(&report);
	else if (style->group_by == GROUP_BY_VALUE)
		add_values(&report);
	else
		add_routines(&report);
	if (report.rows.count)
		qsort_r(report.rows.items, report.rows.count, sizeof(struct row), compare_rows,
			(void *)style);
	if (style->format == FORMAT_JSON)
		print_json(&report);
	else if (style->format == FORMAT_CSV)
		print_csv(&report);
	else
		print_text(&report);
	vector_deinit(&report.rows);
	vector_each(label, &report.value_labels)
		free(*label);
	vector_deinit(&report.value_labels);
	value_rows_deinit(&report.by_value);
	profile_deinit(&report.profile);
	grouping_deinit(&report.grouping);
}
