#include "view/report.h"
#include "commands/reading/reading.h"
#include "commands/reading/report_table.h"
#include "view/report_calls.h"
#include "view/report_syscalls.h"

#define BY_SYSCALL (-2) /* a table of its own */

/* The options that only the table of functions, or of their groups, has a use for. */
#define ROW_OPTIONS "relative-to task srcline sample-event"
#define AVERAGE_OPTIONS " avg-total avg-self"
#define COLUMN_OPTIONS ROW_OPTIONS AVERAGE_OPTIONS " output-fields"
#define TABLE_OPTIONS COLUMN_OPTIONS " top"

static const struct choice times[] = { { "total", false }, { "self", true }, { 0 } };

static const struct choice slowest_fields[] = {
	{ "total", SLOWEST_TOTAL },
	{ "total-time", SLOWEST_TOTAL },
	{ "self", SLOWEST_SELF },
	{ "self-time", SLOWEST_SELF },
	{ "cpu", SLOWEST_CPU },
	{ "total-cpu", SLOWEST_CPU },
	{ "blocked", SLOWEST_BLOCKED },
	{ "total-blocked", SLOWEST_BLOCKED },
	{ "preempted", SLOWEST_PREEMPTED },
	{ "total-preempted", SLOWEST_PREEMPTED },
	{ "values", SLOWEST_VALUES },
	{ 0 },
};

static const struct choice syscall_keys[] = {
	{ "total", SYSCALL_TIME },    { "calls", SYSCALL_CALLS },  { "call", SYSCALL_CALLS },
	{ "errors", SYSCALL_ERRORS }, { "name", SYSCALL_FIGURES }, { 0 },
};

static const struct choice groupings[] = {
	{ "function", GROUP_BY_FUNCTION }, { "module", GROUP_BY_MODULE },
	{ "file", GROUP_BY_FILE },	   { "dir", GROUP_BY_DIRECTORY },
	{ "thread", GROUP_BY_THREAD },	   { "process", GROUP_BY_PROCESS },
	{ "value", GROUP_BY_VALUE },	   { "line", GROUP_BY_LINE },
	{ "syscall", BY_SYSCALL },	   { "coroutine", GROUP_BY_COROUTINE },
	{ "import", GROUP_BY_IMPORT },	   { 0 },
};

static const struct choice formats[] = {
	{ "text", FORMAT_TEXT },
	{ "normal", FORMAT_TEXT },
	{ "json", FORMAT_JSON },
	{ "csv", FORMAT_CSV },
	{ 0 },
};

static bool set_slowest(void *field, const char *text, const struct option_spec *spec)
{
	return parse_positive(spec->name, text, strlen(text), MAX_SLOWEST, field);
}

static void list_columns(uint64_t fields, choice_names *names)
{
	for (int field = 0; field < REPORT_NAME; field++)
		if (fields & 1ULL << field)
			vector_push(names, report_fields[field].name);
	vector_push(names, "name");
}

static void list_fields(choice_names *names)
{
	list_columns(report_fields_for(GROUP_BY_FUNCTION), names);
}

static void list_keys(choice_names *names)
{
	list_columns(report_fields_for(GROUP_BY_FUNCTION) & ~FIELD(RUNNING_PERCENT), names);
}

#define SUFFIX_OF(id, value, name, ...) name " "
#define NAME_OF(id, value, name, ...) " " name ","

static const struct option_spec specs[] = {
	{ "output-fields", 'f', "LIST",
	  "columns: total and self, each also with" TIME_FIELDS(SUFFIX_OF) "after it;" OTHER_FIELDS(
		  NAME_OF) " all or none; +LIST adds to the default",
	  set_text, .offset = offsetof(struct report_options, fields),
	  .list_choices = list_fields },
	{ "sort", 's', "KEY,...", "sort by any field, or name (default: total)", set_text,
	  .offset = offsetof(struct report_options, sort), .list_choices = list_keys },
	{ "top", 0, "N", "show only the first N rows", set_count,
	  .offset = offsetof(struct report_options, top) },
	{ "relative-to", 0, "FUNC", "make this function's total time 100%", set_text,
	  .offset = offsetof(struct report_options, relative_to) },
	{ "avg-total", 0, NULL, "show the average, least and greatest total time", set_flag,
	  .offset = offsetof(struct report_options, avg_total) },
	{ "avg-self", 0, NULL,
	  "the same for self time; with either, --sort also\ntakes avg, min and max", set_flag,
	  .offset = offsetof(struct report_options, avg_self) },
	{ "group-by", 0, "WHAT",
	  "a row for each function (default), module, source\nfile, dir, thread, process, syscall or sampled\nline; or for each value: a function with its\narguments and result; or for each Python import,\nor coroutine with its whole calls",
	  set_choice, .offset = offsetof(struct report_options, group_by), .choices = groupings },
	{ "task", 0, NULL, "the same as --group-by thread", set_flag,
	  .offset = offsetof(struct report_options, by_thread) },
	{ "srcline", 0, NULL, "show where each function is defined", set_flag,
	  .offset = offsetof(struct report_options, srcline) },
	{ "histogram", 0, "FUNC",
	  "draw how long its calls took; -s self for their\nself time; FUNC is an exact name, not a pattern",
	  set_text, .offset = offsetof(struct report_options, histogram),
	  .excludes = TABLE_OPTIONS " slowest diff", .needs = CAP_DURATIONS },
	{ "slowest", 0, "N FUNC",
	  "list its N slowest calls, each with its path, its\nvalues and the options that replay it; takes -s self,\nand -f total,self,cpu,blocked,preempted,values;\nFUNC is an exact name",
	  set_slowest, .offset = offsetof(struct report_options, slowest),
	  .excludes = ROW_OPTIONS AVERAGE_OPTIONS " top diff", .needs = CAP_TIMELINE },
	{ "diff", 0, "NEW",
	  "compare with a newer trace, as 'ftr diff' does;\nthat has more options, such as --fail-above",
	  set_text, .offset = offsetof(struct report_options, diff),
	  .excludes = ROW_OPTIONS " top group-by" },
	{ "format", 0, "FORMAT", "text (default), json or csv", set_choice,
	  .offset = offsetof(struct report_options, format), .choices = formats },
	{ 0 },
};

static bool check_usage(const struct report_options *options, const char *operand)
{
	if (operand && !options->slowest)
		return fail(
			"unexpected argument '%s' (a trace is named with -d); see 'ftr report --help'",
			operand);
	if (options->slowest && !operand)
		return fail("--slowest needs a number and a function, as in --slowest 5 main");
	if ((options->slowest || options->histogram) && options->group_by != GROUP_BY_COROUTINE &&
	    !options_exclude(options->slowest ? "--slowest" : "--histogram", "group-by"))
		return false;
	if ((options->group_by == GROUP_BY_THREAD || options->group_by == GROUP_BY_PROCESS ||
	     options->group_by == GROUP_BY_LINE || options->group_by == GROUP_BY_COROUTINE ||
	     options->group_by == BY_SYSCALL) &&
	    !options_exclude("this --group-by", "weight"))
		return false;
	return (options->format != FORMAT_CSV ||
		options_exclude("--format csv", "histogram slowest")) &&
	       (options->group_by != BY_SYSCALL ||
		options_exclude("--group-by syscall", COLUMN_OPTIONS));
}

static int show_calls(const struct report_options *options, const char *function,
		      struct reading *reading)
{
	CLEANUP(subject_calls_deinit) struct subject_calls calls = { 0 };
	int by_self = false;

	if (options->sort && !choose("sort", times, options->sort, strlen(options->sort), &by_self))
		exit(STATUS_USAGE);

	struct calls_style style = { options->format,
				     { function, by_self, options->group_by == GROUP_BY_COROUTINE,
				       options->slowest },
				     (1U << SLOWEST_FIELDS) - 1 };

	if (options->fields && !parse_fields(slowest_fields, options->fields, &style.fields))
		exit(STATUS_USAGE);

	const bool needs_waits =
		style.fields != (1U << SLOWEST_FIELDS) - 1 && style.fields & SLOWEST_WAIT_FIELDS;

	if (!reading_open(reading) ||
	    !require(&reading->selection, needs_waits ? CAP_WAITS | CAP_OFF_CPU : 0,
		     "that field") ||
	    !require(&reading->selection,
		     style.calls.of_coroutines ? CAP_TIMELINE | CAP_COROUTINES | CAP_SHORT_CALLS :
						 0,
		     "--group-by coroutine"))
		return EXIT_FAILURE;
	if (!subject_calls_init(&calls, &reading->selection, &style.calls)) {
		if (strpbrk(function, "*?[|^$"))
			log_message("--%s needs an exact name, not a pattern",
				    options->slowest ? "slowest" : "histogram");
		return EXIT_FAILURE;
	}
	reading_begin_output(reading);
	print_subject_calls(&reading->selection, &calls, &style);
	return finish_output();
}

static int show_syscalls(const struct report_options *options, struct reading *reading)
{
	CLEANUP(syscall_table_deinit) struct syscall_table table = { 0 };
	int key = SYSCALL_TIME;

	if (options->sort &&
	    !choose("sort", syscall_keys, options->sort, strlen(options->sort), &key))
		exit(STATUS_USAGE);
	if (!reading_open(reading) ||
	    !require(&reading->selection, CAP_TIMELINE | CAP_SYSCALLS, "--group-by syscall"))
		return EXIT_FAILURE;
	syscall_table_init(&table, &reading->selection);
	syscall_table_sort(&table, key);
	reading_begin_output(reading);
	print_syscalls(&reading->selection, &table, options->format, options->top);
	return finish_output();
}

static int run(int argc, char **argv)
{
	AUTO_READING reading = { 0 };
	struct report_options options = { .group_by = NOT_GIVEN };
	const struct option_group groups[] = { { specs, &options },
					       { weight_specs, &reading.wanted.chosen },
					       { sample_specs, &reading.wanted.request },
					       { counter_specs, &reading.wanted.request },
					       { 0 } };
	const char *operand =
		reading_parse(&reading, &report_command, groups, OPERANDS_OPTIONAL, argc, argv);

	if (!check_usage(&options, operand))
		exit(STATUS_USAGE);
	reading.wanted.request.joins_coroutines = options.group_by == GROUP_BY_COROUTINE;
	if (options.diff && (options.fields || options.avg_total || options.avg_self ||
			     (options.sort && strchr(options.sort, ','))))
		return run_report_columns_diff(&options, &reading);
	if (options.diff)
		return run_report_diff(data_path(&reading.common), options.diff, &reading.common,
				       &reading.wanted, options.format, options.sort);
	if (options.histogram || options.slowest)
		return show_calls(&options, options.histogram ?: operand, &reading);
	if (options.group_by == BY_SYSCALL)
		return show_syscalls(&options, &reading);
	return run_report_table(&options, &reading);
}

const struct command report_command = {
	.name = "report",
	.operands = "",
	.summary = "Show each function's calls, total time and self time",
	.examples = "  ftr report --sort self\n"
		    "  ftr report -f +total-max -s total-max\n"
		    "  ftr report --compensate --group-by file --top 10\n"
		    "  ftr report --group-by line --top 10\n"
		    "  ftr report --group-by syscall --sort errors\n"
		    "  ftr report --slowest 5 parse\n"
		    "  ftr report --group-by coroutine --slowest 5 handle\n"
		    "  ftr report --format csv > profile.csv\n",
	.run = run,
	.common = "data sort top output-fields group-by slowest filter my-code format",
};
