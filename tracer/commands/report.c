#include "view/report.h"
#include "commands/commands.h"

#define BIT(field) (1U << REPORT_##field)
#define NOT_GIVEN (-1)

struct report_options {
	const char *fields, *sort;
	bool avg_total, avg_self, by_thread, srcline;
	int group_by; /* or NOT_GIVEN */
	enum output_format format;
};

static const struct choice fields[] = {
	{ "total", REPORT_TOTAL },
	{ "total-pct", REPORT_TOTAL_PERCENT },
	{ "total-avg", REPORT_TOTAL_AVG },
	{ "total-min", REPORT_TOTAL_MIN },
	{ "total-max", REPORT_TOTAL_MAX },
	{ "self", REPORT_SELF },
	{ "self-pct", REPORT_SELF_PERCENT },
	{ "self-avg", REPORT_SELF_AVG },
	{ "self-min", REPORT_SELF_MIN },
	{ "self-max", REPORT_SELF_MAX },
	{ "tid", REPORT_TID },
	{ "call", REPORT_CALLS },
	{ "calls", REPORT_CALLS },
	{ "size", REPORT_SIZE },
};

static const struct choice groupings[] = {
	{ "function", GROUP_BY_FUNCTION },
	{ "module", GROUP_BY_MODULE },
	{ "value", GROUP_BY_VALUE },
	{ 0 },
};

static const struct choice formats[] = {
	{ "text", FORMAT_TEXT },
	{ "json", FORMAT_JSON },
	{ "csv", FORMAT_CSV },
	{ 0 },
};

static const struct option_spec specs[] = {
	{ "output-fields", 'f', "LIST",
	  "columns: total, self, each also with -pct, -avg,\n-min or -max; call, size; all or none;\n+LIST adds to the default",
	  set_text, .offset = offsetof(struct report_options, fields) },
	{ "sort", 's', "KEY,...", "sort by any field, or name (default: total)", set_text,
	  .offset = offsetof(struct report_options, sort) },
	{ "avg-total", 0, NULL, "show the average, least and greatest total time", set_flag,
	  .offset = offsetof(struct report_options, avg_total) },
	{ "avg-self", 0, NULL,
	  "the same for self time; with either, --sort also\ntakes avg, min and max", set_flag,
	  .offset = offsetof(struct report_options, avg_self) },
	{ "group-by", 0, "WHAT",
	  "a row for each function (default); for each\nmodule, an executable or a library; or for each\nvalue: a function with its arguments and result",
	  set_choice, .offset = offsetof(struct report_options, group_by), .choices = groupings },
	{ "task", 0, NULL,
	  "a row for each thread, with the fields total,\nself, self-pct, tid and call", set_flag,
	  .offset = offsetof(struct report_options, by_thread) },
	{ "srcline", 0, NULL, "show where each function is defined", set_flag,
	  .offset = offsetof(struct report_options, srcline) },
	{ "format", 0, "FORMAT", "text (default), json or csv", set_choice,
	  .offset = offsetof(struct report_options, format), .choices = formats },
	{ 0 },
};

static void list_choices(const struct report_options *options, const struct report_style *style,
			 struct choice *choices)
{
	bool grouped = joins_routines(style->group_by);
	uint32_t offered =
		report_fields_for(style->by_thread) & ~(grouped ? REPORT_UNGROUPED_FIELDS : 0);
	int average = options->avg_total ? REPORT_TOTAL_AVG :
		      options->avg_self	 ? REPORT_SELF_AVG :
					   0;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (offered & 1U << fields[i].value)
			*choices++ = fields[i];
	*choices++ = (struct choice){ "name", REPORT_NAME };
	*choices++ = (struct choice){ grouped ? group_noun(style->group_by) : "func", REPORT_NAME };
	if (average) {
		*choices++ = (struct choice){ "avg", average };
		*choices++ = (struct choice){ "min", average + REPORT_SELF_MIN - REPORT_SELF_AVG };
		*choices++ = (struct choice){ "max", average + REPORT_SELF_MAX - REPORT_SELF_AVG };
	}
	*choices = (struct choice){ 0 };
}

static bool parse_keys(const struct choice *choices, const char *text, struct report_style *style)
{
	do {
		size_t length = strcspn(text, ",");
		int key;

		if (style->key_count == REPORT_MOST_KEYS)
			return fail("--sort takes at most %d keys", REPORT_MOST_KEYS);
		if (!choose("sort", choices, text, length, &key))
			return false;
		style->keys[style->key_count++] = key;
		text += length;
	} while (*text++);
	return true;
}

static bool make_style(const struct report_options *options, struct report_style *style)
{
	struct choice choices[COUNT_OF(fields) + 6]; /* two for the name, three averages, the end */
	bool averages = options->avg_total || options->avg_self;

	if (averages && options->by_thread)
		return fail(
			"--task has no averages, so it cannot go with --avg-total or --avg-self");
	if (options->group_by != NOT_GIVEN && options->by_thread)
		return fail("--task has a row for each thread, so it cannot go with --group-by");
	if (options->srcline && (options->by_thread || options->group_by == GROUP_BY_MODULE))
		return fail("--srcline needs a row for each function, so it cannot go with %s",
			    options->by_thread ? "--task" : "--group-by module");
	*style = (struct report_style){
		.format = options->format,
		.by_thread = options->by_thread,
		.srcline = options->srcline,
		.group_by = options->group_by == NOT_GIVEN ? GROUP_BY_FUNCTION : options->group_by,
	};
	if (options->avg_total)
		style->fields |= BIT(TOTAL_AVG) | BIT(TOTAL_MIN) | BIT(TOTAL_MAX);
	if (options->avg_self)
		style->fields |= BIT(SELF_AVG) | BIT(SELF_MIN) | BIT(SELF_MAX);
	if (!averages)
		style->fields =
			BIT(TOTAL) | BIT(SELF) | BIT(CALLS) |
			(options->by_thread ? BIT(TID) : BIT(TOTAL_PERCENT) | BIT(SELF_PERCENT));
	list_choices(options, style, choices);
	return (!options->fields || parse_fields(choices, options->fields, &style->fields)) &&
	       parse_keys(choices,
			  options->sort	   ?:
				  averages ? "avg" :
					     "total",
			  style);
}

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	struct selection_options wanted = { 0 };
	struct report_options options = { .group_by = NOT_GIVEN };
	const struct option_group groups[] = {
		{ data_specs, &common },
		{ specs, &options },
		SELECTION_GROUPS(&wanted),
		{ output_specs, &common },
		{ 0 },
	};
	struct report_style style;
	AUTO_SELECTION selection = { 0 };

	options_parse(&report_command, groups, OPERANDS_NONE, argc, argv);
	if (!make_style(&options, &style))
		exit(STATUS_USAGE);
	if (!open_selection(&selection, data_path(&common), &wanted))
		return EXIT_FAILURE;
	output_open(!common.no_pager, common.color);
	print_report(&selection, &style);
	return finish_output();
}

const struct command report_command = {
	.name = "report",
	.operands = "",
	.summary = "Show each function's calls, total time and self time",
	.examples = "  ftr report --sort self\n"
		    "  ftr report -f +total-max -s total-max\n"
		    "  ftr report --group-by module\n"
		    "  ftr report --format csv > profile.csv\n",
	.run = run,
};
