#include "commands/reading/report_table.h"

#include "view/comparing/report_diff.h"
#include "view/report.h"

/* What each kind of row needs of the trace, and the options that it cannot go with. */
static const struct {
	unsigned needs;
	const char *excludes;
} groupings[] = {
	[GROUP_BY_FUNCTION] = { 0, "task" },
	[GROUP_BY_MODULE] = { 0, "task srcline" },
	[GROUP_BY_FILE] = { 0, "task srcline" },
	[GROUP_BY_DIRECTORY] = { 0, "task srcline" },
	[GROUP_BY_THREAD] = { CAP_THREAD_SPANS, "srcline avg-total avg-self" },
	[GROUP_BY_PROCESS] = { CAP_THREAD_SPANS, "task srcline avg-total avg-self" },
	[GROUP_BY_VALUE] = { CAP_TIMELINE, "task sample-event" },
	[GROUP_BY_COROUTINE] = { CAP_TIMELINE | CAP_COROUTINES | CAP_SHORT_CALLS,
				 "task sample-event" },
	[GROUP_BY_IMPORT] = { CAP_IMPORTS, "task srcline frames" },
	[GROUP_BY_LINE] = { CAP_SAMPLES, "task srcline avg-total avg-self no-samples" },
};

/* One for each field, and a second for the times, the calls and the name; three averages; the end.
 */
#define MAX_CHOICES (REPORT_FIELDS + 8)

static void list_choices(const struct report_options *options, enum group_by by, uint64_t without,
			 struct choice choices[MAX_CHOICES])
{
	uint64_t offered = report_fields_for(by) & ~without;
	int average = options->avg_total ? REPORT_TOTAL_AVG :
		      options->avg_self	 ? REPORT_SELF + REPORT_TOTAL_AVG :
					   0;
	const char *noun = by == GROUP_BY_DIRECTORY		      ? "dir" :
			   joins_functions(by) || by == GROUP_BY_LINE ? group_noun(by) :
									"func";

	for (int field = 0; field < REPORT_NAME; field++) {
		if (offered & 1ULL << field)
			*choices++ = (struct choice){ report_fields[field].name, field };
		if (offered & 1ULL << field && (field == REPORT_TOTAL || field == REPORT_SELF))
			*choices++ =
				(struct choice){ field == REPORT_SELF ? "self-time" : "total-time",
						 field };
		if (field == REPORT_CALLS)
			*choices++ = (struct choice){ "call", field };
	}
	*choices++ = (struct choice){ "name", REPORT_NAME };
	*choices++ = (struct choice){ noun, REPORT_NAME };
	if (average) {
		*choices++ = (struct choice){ "avg", average };
		*choices++ =
			(struct choice){ "min", average + REPORT_TOTAL_MIN - REPORT_TOTAL_AVG };
		*choices++ =
			(struct choice){ "max", average + REPORT_TOTAL_MAX - REPORT_TOTAL_AVG };
	}
	*choices = (struct choice){ 0 };
}

static bool parse_keys(const struct choice *choices, const char *text, struct report_style *style)
{
	do {
		size_t length = strcspn(text, ",");
		int key;

		if (style->key_count == REPORT_MAX_KEYS)
			return fail("--sort takes at most %d keys", REPORT_MAX_KEYS);
		if (!choose("sort", choices, text, length, &key))
			return false;
		style->keys[style->key_count++] = key;
		text += length;
	} while (*text++);
	return true;
}

static uint64_t default_fields(const struct report_options *options, enum group_by by)
{
	uint64_t averages = FIELD(TOTAL_AVG) | FIELD(TOTAL_MIN) | FIELD(TOTAL_MAX);

	if (options->avg_total || options->avg_self)
		return (options->avg_total ? averages : 0) |
		       (options->avg_self ? averages << REPORT_SELF : 0);

	uint64_t fields = FIELD(TOTAL) | FIELD(SELF) | FIELD(CALLS);

	if (by == GROUP_BY_THREAD)
		return fields | FIELD(TID);
	if (by == GROUP_BY_PROCESS)
		return fields | FIELD(PID) | FIELD(OF_MEAN);
	if (by == GROUP_BY_COROUTINE)
		return fields | FIELD(TOTAL_P50) | FIELD(TOTAL_P99) | FIELD(TOTAL_MAX);
	if (by == GROUP_BY_LINE)
		return FIELD(SELF) | SELF_FIELD(PERCENT);
	return fields |
	       (options->format != FORMAT_JSON || options->relative_to ? TWIN_FIELDS(PERCENT) : 0);
}

static bool make_style(const struct report_options *options, struct report_style *style)
{
	enum group_by by = options->group_by != NOT_GIVEN ? options->group_by :
			   options->by_thread		  ? GROUP_BY_THREAD :
							    GROUP_BY_FUNCTION;
	bool averages = options->avg_total || options->avg_self;
	struct choice choices[MAX_CHOICES];

	AUTO_FREE char *grouping = text_format("--group-by %s", group_noun(by));

	if (!options_exclude(grouping, groupings[by].excludes))
		return false;
	*style = (struct report_style){ .format = options->format,
					.group_by = by,
					.srcline = options->srcline,
					.fields = default_fields(options, by),
					.bare_names = options->fields && *options->fields != '+',
					.top = options->top,
					.relative_to = options->relative_to };
	list_choices(options, by, 0, choices);
	if (options->fields && !parse_fields(choices, options->fields, &style->fields))
		return false;
	/* The running share follows from the order, so it cannot be a key. */
	list_choices(options, by, FIELD(RUNNING_PERCENT), choices);
	return parse_keys(choices,
			  options->sort					?:
				  averages				? "avg" :
			  by == GROUP_BY_LINE || by == GROUP_BY_PROCESS ? "self" :
									  "total",
			  style);
}

/* Samples add to the default columns, and those that would be empty make way. */
static void fit_defaults_to_samples(const struct report_options *options,
				    const struct selection *selection, struct report_style *style)
{
	bool is_time = selection->trace->counters.items[selection->counter].flags & COUNTER_IS_TIME;
	bool is_measured = selection_can(selection, CAP_CALLS) && style->group_by != GROUP_BY_LINE;
	uint64_t empty = is_measured ? 0 :
				       FIELD(TOTAL) | FIELD(TOTAL_PERCENT) | FIELD(CALLS) |
					       report_fields_needing(CAP_RUNS | CAP_ERRORS);
	uint32_t faults = fault_counter(selection->trace);
	uint64_t added =
		selection->counter == faults ?
			0 :
			FIELD(SAMPLES) | (is_time ? 0 : report_fields_needing(CAP_EVENT_COUNTS));

	if (options->avg_total || options->avg_self)
		return;
	if (style->group_by != GROUP_BY_LINE && is_time && trace_has_stacks(selection->trace))
		empty &= ~(FIELD(TOTAL) | FIELD(TOTAL_PERCENT));
	if (!is_measured && !time_counter(selection->trace))
		empty |= FIELD(SELF) | SELF_FIELD(PERCENT);
	if (faults)
		added |= report_fields_needing(CAP_FAULTS) & report_fields_for(style->group_by) &
			 ~(is_measured ? 0 : FIELD(TOTAL_FAULTS));
	if (!options->fields || *options->fields == '+')
		style->fields = (style->fields & ~(options->fields ? 0 : empty)) | added;
	if (!options->sort && selection->counter == faults)
		style->keys[0] = REPORT_SELF_FAULTS;
	else if (!options->sort && !is_time)
		style->keys[0] = REPORT_COUNT;
	else if (!options->sort && !is_measured)
		style->keys[0] = REPORT_SELF;
}

/* Which fields there are, and which of them a default has, depends on the trace. */
static bool fit_fields(const struct report_options *options, const struct selection *selection,
		       struct report_style *style)
{
	uint64_t lacking = report_fields_lacking(selection),
		 times_shown = style->fields & (FIELD(TOTAL) | FIELD(SELF));

	if (options->fields && !strcmp(options->fields, "all"))
		style->fields &= ~lacking;
	if (!options->fields || *options->fields == '+') {
		uint64_t more = times_shown << REPORT_TOTAL_SPREAD;

		if (style->format == FORMAT_CSV)
			more |= times_shown << REPORT_TOTAL_ERROR;
		style->fields |= more & ~lacking & report_fields_for(style->group_by);
	}
	if (selection->counter)
		fit_defaults_to_samples(options, selection, style);

	uint64_t used = style->fields;

	for (size_t i = 0; i < style->key_count; i++)
		used |= 1ULL << style->keys[i];
	if (!(used & lacking))
		return true;

	const int field = __builtin_ctzll(used & lacking);
	const struct report_field *entry = &report_fields[field];

	return (!(entry->needs & CAP_SAMPLES) || options_exclude(entry->name, "no-samples")) &&
	       refuse_lacking(selection, report_field_lacks(selection, field), entry->name);
}

struct report_style usual_report_style(const struct selection *selection)
{
	const struct report_options options = { .group_by = NOT_GIVEN };
	struct report_style style = { .fields = default_fields(&options, GROUP_BY_FUNCTION),
				      .keys = { REPORT_TOTAL },
				      .key_count = 1 };

	fit_fields(&options, selection, &style);
	return style;
}

int run_report_table(const struct report_options *options, struct reading *reading)
{
	struct report_style style;
	CLEANUP(report_deinit) struct report report = { 0 };

	if (!make_style(options, &style))
		exit(STATUS_USAGE);

	AUTO_FREE char *subject = text_format("a report by %s", group_noun(style.group_by));

	if (style.group_by == GROUP_BY_IMPORT)
		reading->wanted.request.rules.frames = FRAMES_IMPORT;
	if (style.group_by != GROUP_BY_VALUE && style.group_by != GROUP_BY_COROUTINE)
		reading->wanted.request.samples = SAMPLES_OF_ANY_EVENT;
	if (!reading_open(reading) ||
	    !require(&reading->selection, groupings[style.group_by].needs, subject) ||
	    !fit_fields(options, &reading->selection, &style) ||
	    !report_init(&report, &reading->selection, &style))
		return EXIT_FAILURE;
	reading_begin_output(reading);
	print_report(&report);
	return finish_output();
}

int run_report_columns_diff(const struct report_options *options, struct reading *reading)
{
	struct report_style style;
	AUTO_SELECTION new = { 0 };
	CLEANUP(report_deinit) struct report before = { 0 }, after = { 0 };
	const struct selection *old = &reading->selection;

	if (!make_style(options, &style))
		exit(STATUS_USAGE);
	reading->wanted.request.samples = SAMPLES_OF_TIME;
	if (!open_selections(&reading->selection, data_path(&reading->common), &new, options->diff,
			     &reading->wanted) ||
	    !fit_fields(options, old, &style) || !fit_fields(options, &new, &style))
		return EXIT_FAILURE;
	style.fields &= ~report_fields_lacking(old) & ~report_fields_lacking(&new);
	if (!report_init(&before, old, &style) || !report_init(&after, &new, &style))
		return EXIT_FAILURE;
	reading_begin_output(reading);
	print_report_diff(&before, &after);
	return finish_output();
}
