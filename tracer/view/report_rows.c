#include "view/report_rows.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/profile/subject.h"
#include "analysis/profile/tree_builder.h"
#include "view/labels.h"
#include "view/values.h"

/* The values in TIME_FIELDS and OTHER_FIELDS may use these two, and the arguments of set_values. */
#define FIGURE(metric, variant) \
	metrics_get(&summary->rows, METRIC_##metric, figure | (variant), number)
#define PERCENTILE(percent) histogram_percentile(&times->of[figure].histogram, percent)

#define SET_TIME(id, value, ...) \
	row->values[figure == FIGURE_TOTAL ? REPORT_TOTAL##id : REPORT_SELF##id] = (value);
#define SET_OTHER(id, value, ...) row->values[REPORT_##id] = (value);

/* The row has its subject by now. */
static void set_values(struct report_row *row, const struct summary *summary, size_t number,
		       const struct call_times *times)
{
	int figure = FIGURE_TOTAL;

	TIME_FIELDS(SET_TIME)
	figure = FIGURE_SELF;
	TIME_FIELDS(SET_TIME)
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
			  const uint8_t *kinds)
{
	if (report->values) {
		row->by_value = value_table_row(report->values, number);
		number = row->by_value->function;
	}
	row->function = &report->selection->names.functions.items[number];
	row->name = row->function->name;
	row->label = row->function->label;
	row->is_always_inlined = row->function->is_called && !(kinds[number] & CALLS_REAL);
	row->untimed = untimed_of(kinds[number]);
	report->has_steps |= row->function->step != STEP_TIMED;
	report->has_python |= row->function->python_module && *row->function->python_module;
	report->has_instances |= *row->function->instance;
	report->has_untimed |= row->untimed != EXTENT_NONE;
	if (row->by_value)
		row->label = vector_push(&report->labels,
					 label_with_values(row->function, row->by_value));
}

static void name_line(struct report *report, struct report_row *row, const struct line *line)
{
	const struct logical_function *function =
		&report->selection->names.functions.items[line->function];
	AUTO_FREE char *location =
		location_text(report->selection->trace, line->file, line->number);

	row->line = line;
	row->function = function;
	row->name = function->name;
	row->label = location ? vector_push(&report->labels,
					    text_format("%s (%s)", location, function->label)) :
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

/* By function: the kinds of its calls. The sites say so without a count. */
static uint8_t *find_kinds(const struct selection *selection)
{
	uint8_t *kinds = NEW_ARRAY(uint8_t, selection->names.functions.count);

	for (size_t site = 1; site < selection->trace->sites.count; site++)
		kinds[selection->names.by_site[site]] |=
			call_kind_of(&selection->trace->sites.items[site]);
	return kinds;
}

static void add_rows(struct report *report)
{
	const struct selection *selection = report->selection;
	const struct summary *summary = &report->summary;
	const struct call_times none = { 0 };
	AUTO_FREE uint8_t *kinds = find_kinds(selection);

	for (size_t i = 1; i < summary->is_measured.count; i++) {
		struct report_row row = {
			.sampled = metrics_get(&summary->rows, METRIC_SAMPLED_TIME, FIGURE_SELF, i),
			.is_sampled = !summary->is_measured.items[i],
			.position = report->rows.count
		};

		if (selection->unit != UNIT_TIME && !total_of(&summary->rows, i))
			continue;
		if (row.is_sampled && !total_of(&summary->rows, i) && !row.sampled &&
		    !metrics_get(&summary->rows, METRIC_SAMPLES, FIGURE_SELF, i) &&
		    !metrics_get(&summary->rows, METRIC_FAULTS, FIGURE_TOTAL, i))
			continue;
		if (report->style->group_by == GROUP_BY_THREAD) {
			row.thread =
				&selection->trace->threads.items[report->tasks.threads.items[i]];
			row.name = row.label = row.thread->name;
		} else if (report->style->group_by == GROUP_BY_PROCESS) {
			name_process(report, &row,
				     trace_thread_process(selection->trace,
							  report->tasks.threads.items[i]));
		} else if (joins_functions(report->style->group_by)) {
			row.group = &report->grouping.groups.items[i];
			row.name = row.group->name;
			row.label = row.group->label;
		} else if (report->style->group_by == GROUP_BY_LINE) {
			name_line(report, &row, &report->lines.all.items[i - 1]);
		} else {
			name_function(report, &row, i, kinds);
		}
		set_values(&row, summary, i,
			   summary->call_times.rows.count ? &summary->call_times.rows.items[i] :
							    &none);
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
	return (fields | (always & ~report_fields_lacking(selection))) &
	       report_fields_for(style->group_by);
}

/* A reading of its own, since the rows may be groups, or the name that of several. */
static bool find_whole(struct report *report, const char *name)
{
	CLEANUP(grouping_deinit) struct grouping subject = { 0 };
	CLEANUP(summary_deinit) struct summary summary = { 0 };

	if (!subject_init(&subject, report->selection, name) ||
	    !summary_init(&summary, report->selection,
			  &(struct summary_request){ .grouping = &subject }))
		return false;
	if (is_by_task(report->style->group_by) && summary.runs > 1)
		return fail(
			"%s have no medians, so with several runs they cannot be relative to '%s'; choose one with --tid",
			group_plural(report->style->group_by), name);
	report->wholes[WHOLE_TIME] = total_of(&summary.rows, SUBJECT_GROUP);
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
	if (is_by_task(style->group_by))
		tasks_init(&report->tasks, selection, style->group_by == GROUP_BY_PROCESS);

	struct summary_request request = {
		.grouping = joins_functions(style->group_by) ? &report->grouping : NULL,
		.values = report->values,
		.of_coroutines = style->group_by == GROUP_BY_COROUTINE,
		.lines = style->group_by == GROUP_BY_LINE ? &report->lines : NULL,
		.tasks = report->tasks.rows,
		.with_call_times = known & report_fields_with(READS_CALL_TIMES),
		.with_inlined = known & FIELD(INLINED),
		.with_waits = known & report_fields_needing(CAP_WAITS),
		.with_histograms = known & report_fields_with(READS_HISTOGRAMS),
		.with_errors = known & TWIN_FIELDS(ERROR),
	};

	if (!summary_init(&report->summary, selection, &request))
		return false;
	add_rows(report);
	report->wholes[WHOLE_TIME] =
		report->wholes[WHOLE_TIME] ?: report_sum(report, METRIC_TIME, FIGURE_SELF);
	report->wholes[WHOLE_CALLS] = report_sum(report, METRIC_CALLS, FIGURE_SELF);
	report->wholes[WHOLE_COUNT] = report_sum(report, METRIC_SAMPLE_WEIGHT, FIGURE_SELF);
	report->wholes[WHOLE_MEAN] =
		report_sum(report, METRIC_TIME, FIGURE_SELF) / (report->rows.count ?: 1);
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
	tasks_deinit(&report->tasks);
	lines_deinit(&report->lines);
}

bool report_is_within_error(const struct report *report, const struct report_row *row, int time)
{
	return report->known & TWIN_FIELDS(ERROR) && !row->is_sampled &&
	       row->values[time] <= row->values[time + REPORT_TOTAL_ERROR];
}

static bool is_of_sampled_code(const struct report *report, const struct report_field *field)
{
	return field->traits & OF_SAMPLED_CODE &&
	       (!(field->needs & CAP_OFF_CPU) || blocked_counter(report->selection->trace));
}

struct cell report_cell(const struct report *report, const struct report_row *row, int field)
{
	const struct report_field *entry = &report_fields[field];
	const int time = field < REPORT_SELF ? REPORT_TOTAL : REPORT_SELF;

	assert(field < REPORT_NAME && (report->known | report->style->fields) & 1ULL << field);
	return (struct cell){ .number = row->values[field],
			      .whole = report->wholes[entry->whole],
			      .is_missing = row->is_sampled && !is_of_sampled_code(report, entry),
			      .is_doubtful = entry->traits & MAY_BE_DOUBTFUL &&
					     report_is_within_error(report, row, time) };
}
