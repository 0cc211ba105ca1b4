#include "view/report_rows.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "view/labels.h"
#include "view/values.h"

#define PERCENTILE(percent) (durations ? distribution_percentile(durations, percent) : 0)
#define SET_TIME(id, value, ...) values[REPORT_TOTAL##id] = (value);
#define SET_OTHER(id, value, ...) row->values[REPORT_##id] = (value);

/* The values of TIME_FIELDS use these arguments. The durations are NULL unless they were read. */
static void set_times(uint64_t *values, const struct time_summary *time,
		      const struct distribution *durations, uint64_t calls)
{
	TIME_FIELDS(SET_TIME)
}

/* The values of OTHER_FIELDS use the row, which has its subject by now, and its figures. */
static void set_values(struct report_row *row, const struct summary *summary, size_t number)
{
	const struct summary_row *figures = &summary->rows.items[number];
	const bool has_durations = summary->durations.count;

	set_times(row->values, &figures->total,
		  has_durations ? &summary->durations.items[number].total : NULL,
		  figures->pooled_calls);
	set_times(row->values + REPORT_SELF, &figures->self,
		  has_durations ? &summary->durations.items[number].self : NULL,
		  figures->pooled_calls);
	OTHER_FIELDS(SET_OTHER)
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

/* Rows that the keys leave equal keep this order, in which f(9) comes before f(10). */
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
	row->is_always_inlined = row->function->is_called && !has_own_calls[number];
	if (row->by_value)
		row->label = vector_push(&report->labels,
					 label_with_values(row->function, row->by_value));
}

static void name_line(struct report *report, struct report_row *row, const struct line *line)
{
	const struct logical_function *function =
		&report->selection->names.functions.items[line->function];
	AUTO_FREE char *place = place_text(report->selection->trace, line->file, line->number);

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

		if (report->style->group_by == GROUP_BY_THREAD) {
			row.thread = &selection->trace->threads.items[selection->threads.items[i]];
			row.name = row.label = row.thread->name;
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
		set_values(&row, &report->summary, i);
		vector_push(&report->rows, row);
	}
}

static int compare_rows(const void *left, const void *right, void *argument)
{
	const struct report_style *style = argument;
	const struct report_row *a = left, *b = right;

	for (const enum report_field_id *key = style->keys; key < style->keys + style->key_count;
	     key++) {
		int order = *key != REPORT_NAME ? COMPARE(b->values[*key], a->values[*key]) :
			    a->line		? COMPARE(a->line, b->line) :
						  strcmp(a->name, b->name);

		if (order)
			return *key != REPORT_NAME && report_fields[*key].traits & ASCENDS ?
				       -order :
				       order;
	}
	return COMPARE(a->position, b->position);
}

void report_sort(struct report *report)
{
	struct report_row *rows = report->rows.items;
	size_t count = report->rows.count;
	uint64_t running = 0;

	report->calls_left_out = report->self_left_out = report->samples_left_out = 0;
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
		always |= report_fields_with(ALWAYS_IN_JSON);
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
	report->wholes[WHOLE_TIME] = summary.rows.items[SUBJECT_GROUP].total.time.median;
	return report->wholes[WHOLE_TIME] ||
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
		.with_extremes = known & report_fields_with(READS_EXTREMES),
		.with_inlined = known & FIELD(INLINED),
		.with_waits = known & report_fields_needing(CAP_WAITS),
		.with_distributions = known & report_fields_with(READS_HISTOGRAMS),
		.with_errors = known & TWIN_FIELDS(ERROR),
	};

	summarise(&report->summary, report, &request,
		  style->group_by == GROUP_BY_LINE ? &report->lines : NULL);
	if (style->group_by == GROUP_BY_PROCESS)
		process_rows_init(&report->processes, &report->summary, selection);
	report->wholes[WHOLE_TIME] = report->wholes[WHOLE_TIME] ?: report->summary.time.median;
	report->wholes[WHOLE_CALLS] = report->summary.calls.median;
	report->wholes[WHOLE_COUNT] = report->summary.count;
	report->wholes[WHOLE_MEAN] = report->processes.mean;
	add_rows(report);
	report_sort(report);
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

struct cell report_cell(const struct report *report, const struct report_row *row, int field)
{
	const struct report_field *entry = &report_fields[field];
	const int time = field < REPORT_SELF ? REPORT_TOTAL : REPORT_SELF;

	assert(field < REPORT_NAME && (report->known | report->style->fields) & 1ULL << field);
	return (struct cell){ .number = row->values[field],
			      .whole = report->wholes[entry->whole],
			      .is_missing = row->is_sampled && !(entry->traits & OF_SAMPLED_CODE),
			      .is_doubtful = entry->traits & MAY_BE_DOUBTFUL &&
					     report_is_within_error(report, row, time) };
}
