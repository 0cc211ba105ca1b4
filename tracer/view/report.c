#include "view/report.h"

#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "base/text.h"
#include "view/heading.h"
#include "view/values.h"

/* Those of total time, or at an offset those of self time. */
static void set_times(uint64_t *values, const struct time_summary *time, uint64_t calls)
{
	values[REPORT_TOTAL] = values[REPORT_TOTAL_PERCENT] = time->time.median;
	values[REPORT_TOTAL_SPREAD] = time->time.spread;
	values[REPORT_TOTAL_ERROR] = time->error;
	values[REPORT_TOTAL_AVG] = time->pooled.sum / (calls ?: 1);
	values[REPORT_TOTAL_MIN] = time->pooled.min;
	values[REPORT_TOTAL_MAX] = time->pooled.max;
	values[REPORT_TOTAL_CPU] = time->on_cpu;
	values[REPORT_TOTAL_BLOCKED] = time->blocked;
	values[REPORT_TOTAL_PREEMPTED] = time->preempted;
}

static void set_distribution(uint64_t *values, const struct distribution *distribution)
{
	values[REPORT_TOTAL_P50] = distribution_percentile(distribution, 50);
	values[REPORT_TOTAL_P90] = distribution_percentile(distribution, 90);
	values[REPORT_TOTAL_P99] = distribution_percentile(distribution, 99);
	values[REPORT_TOTAL_STDV] = distribution_deviation(distribution);
}

static void set_figures(uint64_t *values, const struct summary *summary, size_t number)
{
	const struct summary_row *row = &summary->rows.items[number];

	set_times(values, &row->total, row->pooled_calls);
	set_times(values + REPORT_SELF, &row->self, row->pooled_calls);
	values[REPORT_CALLS] = values[REPORT_CALLS_PERCENT] = row->calls.median;
	values[REPORT_CALLS_SPREAD] = row->calls.spread;
	values[REPORT_INLINED] = row->inlined;
	values[REPORT_SAMPLES] = row->samples;
	values[REPORT_COUNT] = values[REPORT_COUNT_PERCENT] = row->count;
	values[REPORT_TOTAL_FAULTS] = row->faults.total;
	values[REPORT_SELF_FAULTS] = row->faults.self;
	if (summary->durations.count) {
		set_distribution(values, &summary->durations.items[number].total);
		set_distribution(values + REPORT_SELF, &summary->durations.items[number].self);
	}
}

static char *label_with_values(const struct logical_function *function, const struct value_row *row)
{
	if (!row->is_rest && !row->values.count)
		return text_copy(function->label);

	AUTO_FREE byte_buffer values = { 0 };

	vector_push(&values, '(');
	put_arguments(&values, report_values(row));
	vector_push(&values, ')');
	put_result(&values, " = ", report_values(row));
	vector_push(&values, '\0');
	/* A namesake's qualifier goes last. */
	return text_format(
		"%.*s%s%s", (int)(strlen(function->label) - strlen(function->qualifiers)),
		function->label, row->is_rest ? "(<other values>)" : (char *)values.items,
		function->qualifiers);
}

/* So that f(9) comes before f(10) where the keys leave it open. */
static int by_function_then_values(const void *left, const void *right)
{
	const struct report_row *a = left, *b = right;

	return COMPARE(a->function, b->function)			   ?:
		       COMPARE(a->by_value->is_rest, b->by_value->is_rest) ?:
		       strverscmp(a->label, b->label)			   ?:
		       COMPARE(a->position, b->position);
}

static void name_function(struct report *report, struct report_row *row, size_t number,
			  const bool *has_own_calls)
{
	if (report->values) {
		row->by_value = value_table_row(report->values, number);
		number = row->by_value->function;
	}
	row->function = &report->selection->names.functions.items[number];
	row->name = row->function->name;
	row->label = row->function->label;
	row->values[REPORT_SIZE] = row->function->first_copy->size;
	row->is_always_inlined = row->function->is_called && !has_own_calls[number];
	if (row->by_value)
		row->label = vector_push(&report->labels,
					 label_with_values(row->function, row->by_value));
}

static void name_line(struct report *report, struct report_row *row, const struct line *line)
{
	const struct logical_function *function =
		&report->selection->names.functions.items[line->function];
	AUTO_FREE char *place = definition_text(
		report->selection->trace,
		&(struct logical_function){ .file = line->file, .line = line->number });

	row->line = line;
	row->function = function;
	row->name = function->name;
	row->label = place ? vector_push(&report->labels,
					 text_format("%s (%s)", place, function->label)) :
			     function->label;
}

static void name_process(struct report *report, struct report_row *row,
			 const struct trace_process *process)
{
	char *command = vector_push(&report->labels, abridged_command(process->command));

	row->process = process;
	row->name = row->label = command;
	row->values[REPORT_PID] = process->pid;
	row->values[REPORT_OF_MEAN] = row->values[REPORT_SELF];
	if (process->part)
		row->label =
			vector_push(&report->labels, text_format("%s (%s on %s)", command,
								 process->origin, process->host));
}

/* Which functions were ever entered other than inlined. The sites say so without a count. */
static bool *find_own_calls(const struct selection *selection)
{
	bool *found = NEW_ARRAY(bool, selection->names.functions.count);

	for (size_t site = 1; site < selection->trace->sites.count; site++)
		if (!(selection->trace->sites.items[site].flags & SITE_INLINED))
			found[selection->names.by_site[site]] = true;
	return found;
}

static void add_rows(struct report *report)
{
	const struct selection *selection = report->selection;
	AUTO_FREE bool *has_own_calls = find_own_calls(selection);

	for (size_t i = 0; i < report->summary.rows.count; i++) {
		const struct summary_row *figures = &report->summary.rows.items[i];

		if (!figures->is_present && !figures->samples && !figures->sampled &&
		    !figures->faults.total)
			continue;

		struct report_row row = { .sampled = figures->sampled,
					  .is_sampled = !figures->is_present,
					  .position = report->rows.count };

		set_figures(row.values, &report->summary, i);
		if (report->style->group_by == GROUP_BY_THREAD) {
			const struct trace_thread *thread =
				&selection->trace->threads.items[selection->threads.items[i]];

			row.name = row.label = thread->name;
			row.values[REPORT_TID] = thread->tid;
		} else if (report->style->group_by == GROUP_BY_PROCESS) {
			name_process(report, &row, report->processes.images.items[i]);
		} else if (joins_functions(report->style->group_by)) {
			row.group = &report->grouping.groups.items[i];
			row.name = row.group->name;
			row.label = row.group->label;
		} else if (report->style->group_by == GROUP_BY_LINE) {
			name_line(report, &row, &report->lines.all.items[i]);
		} else {
			name_function(report, &row, i, has_own_calls);
		}
		vector_push(&report->rows, row);
	}
}

/* Names, pids and tids go up, and all else down. */
static int compare_rows(const void *left, const void *right, void *argument)
{
	const struct report_style *style = argument;
	const struct report_row *a = left, *b = right;

	for (const enum report_field *key = style->keys; key < style->keys + style->key_count;
	     key++) {
		int order = *key != REPORT_NAME ? COMPARE(b->values[*key], a->values[*key]) :
			    a->line		? COMPARE(a->line, b->line) :
						  strcmp(a->name, b->name);

		if (order)
			return *key == REPORT_TID || *key == REPORT_PID ? -order : order;
	}
	return COMPARE(a->position, b->position);
}

static void order_rows(struct report *report)
{
	struct report_row *rows = report->rows.items;
	size_t count = report->rows.count;
	uint64_t running = 0;

	if (report->values) {
		vector_sort(&report->rows, by_function_then_values);
		for (size_t i = 0; i < count; i++)
			rows[i].position = i;
	}
	if (count)
		qsort_r(rows, count, sizeof(*rows), compare_rows, (void *)report->style);
	report->shown = MIN(report->style->top ?: count, count);
	for (size_t i = 0; i < count; i++) {
		rows[i].values[REPORT_RUNNING_PERCENT] = running += rows[i].values[REPORT_SELF];
		if (i >= report->shown) {
			report->calls_left_out += rows[i].values[REPORT_CALLS];
			report->samples_left_out += rows[i].values[REPORT_SAMPLES];
			report->self_left_out += rows[i].values[REPORT_SELF];
		}
	}
}

static uint64_t fields_to_know(const struct selection *selection, const struct report_style *style)
{
	uint64_t fields = style->fields, always = TWIN_FIELDS(ERROR);

	if (style->format == FORMAT_JSON)
		always |= FIELD(TOTAL) | FIELD(SELF) | TWIN_FIELDS(AVG) | EXTREME_FIELDS |
			  SPREAD_FIELDS | FIELD(TID) | FIELD(CALLS) | FIELD(SIZE) | FIELD(SAMPLES) |
			  FIELD(COUNT) | FAULT_FIELDS | PROCESS_FIELDS;
	for (size_t i = 0; i < style->key_count; i++)
		fields |= 1ULL << style->keys[i];
	return (fields | (always & ~report_fields_lacking(selection, style->counter))) &
	       report_fields_for(style->group_by);
}

static void summarise(struct summary *summary, const struct report *report,
		      const struct summary_request *request, struct lines *lines)
{
	if (report->style->counter)
		sampled_summary_init(summary, report->selection, request, report->style->counter,
				     lines);
	else
		summary_init(summary, report->selection, request);
}

/* A reading of its own, since the rows may be groups, or the name that of several. */
static bool find_whole(struct report *report, const char *name)
{
	CLEANUP(grouping_deinit) struct grouping subject = { 0 };
	CLEANUP(summary_deinit) struct summary summary = { 0 };
	struct summary_request request = { .grouping = &subject };

	if (!subject_init(&subject, report->selection, name))
		return false;
	summarise(&summary, report, &request, NULL);
	if (is_by_task(report->style->group_by) && summary.runs > 1)
		return fail(
			"%s have no medians, so with several runs they cannot be relative to '%s'; choose one with --tid",
			group_plural(report->style->group_by), name);
	report->whole = summary.rows.items[SUBJECT_GROUP].total.time.median;
	return report->whole ||
	       fail("'%s' has no time among the selected calls, so it cannot be 100%%", name);
}

bool report_init(struct report *report, const struct selection *selection,
		 const struct report_style *style)
{
	uint64_t known = fields_to_know(selection, style);

	*report = (struct report){ .selection = selection, .style = style, .known = known };
	if (style->relative_to && !find_whole(report, style->relative_to))
		return false;
	if (joins_functions(style->group_by))
		grouping_init(&report->grouping, &selection->names, style->group_by);
	if (style->group_by == GROUP_BY_VALUE)
		report->values = value_table_create(&selection->names);
	if (style->group_by == GROUP_BY_LINE)
		lines_init(&report->lines, selection->trace, &selection->names);

	struct summary_request request = {
		.grouping = joins_functions(style->group_by) ? &report->grouping : NULL,
		.values = report->values,
		.by_thread = is_by_task(style->group_by),
		.with_extremes = known & EXTREME_FIELDS,
		.with_inlined = known & FIELD(INLINED),
		.with_waits = known & WAIT_FIELDS,
		.with_distributions = known & DISTRIBUTION_FIELDS,
		.with_errors = known & TWIN_FIELDS(ERROR),
	};

	summarise(&report->summary, report, &request,
		  style->group_by == GROUP_BY_LINE ? &report->lines : NULL);
	if (style->group_by == GROUP_BY_PROCESS)
		process_rows_init(&report->processes, &report->summary, selection);
	report->whole = report->whole ?: report->summary.time.median;
	add_rows(report);
	order_rows(report);
	return true;
}

void report_deinit(struct report *report)
{
	vector_deinit(&report->rows);
	vector_each(label, &report->labels)
		free(*label);
	vector_deinit(&report->labels);
	summary_deinit(&report->summary);
	value_table_destroy(report->values);
	grouping_deinit(&report->grouping);
	process_rows_deinit(&report->processes);
	lines_deinit(&report->lines);
}

bool report_is_within_error(const struct report *report, const struct report_row *row, int time)
{
	return report->known & TWIN_FIELDS(ERROR) && !row->is_sampled &&
	       row->values[time] <= row->values[time + REPORT_TOTAL_ERROR];
}

void print_report(const struct report *report)
{
	if (report->style->format == FORMAT_JSON)
		print_report_json(report);
	else if (report->style->format == FORMAT_CSV)
		print_report_csv(report);
	else
		print_report_text(report);
}
