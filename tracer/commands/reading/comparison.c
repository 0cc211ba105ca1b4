#include "commands/reading/comparison.h"

#include <fnmatch.h>

#include "export/svg_diff.h"
#include "output/output_file.h"

#define ROWS_SHOWN 20
#define PATHS_SHOWN 30

/* Besides those of enum output_format. */
#define FORMAT_SVG (FORMAT_CSV + 1)

static const struct choice measures[] = {
	{ "total", MEASURE_TOTAL },
	{ "self", MEASURE_SELF },
	{ "calls", MEASURE_CALLS },
	{ "call", MEASURE_CALLS },
	{ 0 },
};

static const struct choice keys[] = {
	{ "total", MEASURE_TOTAL },
	{ "self", MEASURE_SELF },
	{ "calls", MEASURE_CALLS },
	{ "call", MEASURE_CALLS },
	{ "total-pct", DIFF_BY_PERCENT + MEASURE_TOTAL },
	{ "self-pct", DIFF_BY_PERCENT + MEASURE_SELF },
	{ "calls-pct", DIFF_BY_PERCENT + MEASURE_CALLS },
	{ "name", DIFF_BY_NAME },
	{ "func", DIFF_BY_NAME },
	{ 0 },
};

static const struct choice subsets[] = {
	{ "real", DIFF_REAL },
	{ "new", DIFF_NEW },
	{ "gone", DIFF_GONE },
	{ 0 },
};

static const struct choice formats[] = {
	{ "text", FORMAT_TEXT }, { "normal", FORMAT_TEXT }, { "json", FORMAT_JSON },
	{ "csv", FORMAT_CSV },	 { "svg", FORMAT_SVG },	    { 0 },
};

static bool add_limits(void *field, const char *text, const struct option_spec *spec)
{
	struct diff_limits *limits = field;
	AUTO_FREE char *list = text_copy(text);

	for (char *rest = list, *item; (item = strsep(&rest, ","));) {
		const char *name = strsep(&item, "=");
		int measure;

		if (!item)
			return fail(
				"bad value '%s' for --%s; give limits as in calls=1%%,total=5%%",
				text, spec->name);
		if (!choose(spec->name, measures, name, strlen(name), &measure) ||
		    !set_fraction(&limits->growth[measure], item, spec))
			return false;
		limits->given[measure] = true;
	}
	return true;
}

const struct option_spec diff_specs[] = {
	{ "graph", 0, NULL, "compare call paths, not functions", set_flag,
	  .offset = offsetof(struct diff_options, by_path) },
	{ "output-fields", 'f', "LIST", "columns: total, self, calls (default: all)", set_fields,
	  .offset = offsetof(struct diff_options, style.fields), .choices = measures },
	{ "sort", 's', "KEY",
	  "by the change in self (default), total (default\nwith --graph) or calls, each also with -pct; name",
	  set_choice, .offset = offsetof(struct diff_options, style.key), .choices = keys },
	{ "top", 0, "N", "show N rows (default in text: 20, or 30 paths)", set_count,
	  .offset = offsetof(struct diff_options, style.top), .excludes = "all" },
	{ "all", 0, NULL, "show every row, as JSON and CSV do", set_flag,
	  .offset = offsetof(struct diff_options, all) },
	{ "only", 0, "WHICH",
	  "show only rows that are new, gone, or have a\nreal change: new, gone or real",
	  set_choice, .offset = offsetof(struct diff_options, style.only), .choices = subsets },
	{ "min-change", 0, "P%",
	  "the least change in time that counts as real\n(default: 5%; for compare, 2%)",
	  set_fraction, .offset = offsetof(struct diff_options, request.least_change) },
	{ "fail-above", 0, "LIST",
	  "exit with 3 if calls, total or self grew by more,\nas in calls=1%,total=5%", add_limits,
	  .offset = offsetof(struct diff_options, request.limits) },
	{ "allow-inconclusive", 0, NULL,
	  "exit with 0, not 4, if noise hides whether the\nwhole program keeps such a limit",
	  set_flag, .offset = offsetof(struct diff_options, request.limits.allows_inconclusive) },
	{ "fail-share", 0, "P%",
	  "hold to those limits the whole program, and rows\nwith this share of it (default: 1%)",
	  set_fraction, .offset = offsetof(struct diff_options, request.limits.least_share) },
	{ "format", 0, "FORMAT", "text (default), json, csv, or svg: a flame graph", set_choice,
	  .offset = offsetof(struct diff_options, format), .choices = formats },
	{ "output", 'o', "FILE", "write to FILE; .svg, .json or .csv sets the format", set_text,
	  .offset = offsetof(struct diff_options, output) },
	{ 0 },
};

bool parse_diff_key(const char *text, struct diff_options *options)
{
	return choose("sort", keys, text, strlen(text), &options->style.key);
}

static int format_of_name(const char *path)
{
	for (const struct choice *format = formats; path && format->name; format++) {
		AUTO_FREE char *pattern = text_format("*.%s?(.gz)", format->name);

		if (!fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD))
			return format->value;
	}
	return FORMAT_TEXT;
}

void complete_diff_options(struct diff_options *options)
{
	struct diff_style *style = &options->style;

	if (options->format < 0)
		options->format = format_of_name(options->output);
	if (options->format != FORMAT_SVG)
		style->format = options->format;
	else if (options_exclude("--format svg", "top only sort output-fields"))
		options->by_path = true;
	else
		exit(STATUS_USAGE);
	if (style->key < 0)
		style->key = options->by_path ? MEASURE_TOTAL : MEASURE_SELF;
	style->hides_unchanged = style->format == FORMAT_TEXT && !options->all;
	if (style->hides_unchanged && !style->top)
		style->top = options->by_path ? PATHS_SHOWN : ROWS_SHOWN;
}

/* A check must not pass for lack of calls. */
static bool can_check_limits(const struct diff *diff)
{
	const struct change *whole =
		&diff->rows.items[0].of[diff->old->latest.counter ? MEASURE_TOTAL : MEASURE_CALLS];

	if (diff->old->has_gaps || diff->new->has_gaps || diff->old->cut || diff->new->cut)
		return fail("--fail-above needs whole traces, and part of one is missing");
	return (whole->old > 0 && whole->new > 0) ||
	       fail("--fail-above has nothing to judge: a side has no calls");
}

int show_diff(struct series *old, struct series *new, const struct diff_options *options,
	      const struct common_options *common)
{
	CLEANUP(diff_deinit) struct diff diff;

	diff_init(&diff, old, new, &options->request);
	if (!diff.is_judged && options->style.only == DIFF_REAL) {
		log_message(
			"--only real needs two runs or more on each side; see 'record --repeat'");
		return EXIT_FAILURE;
	}
	log_diff_caveats(&diff, &options->style);
	if (!options->output)
		output_open(!common->no_pager, common->color);
	else if (!output_open_file(options->output, 0))
		return EXIT_FAILURE;
	if (options->format == FORMAT_SVG)
		write_diff_svg(&diff, options->style.is_of_commands, options->all);
	else
		print_diff(&diff, &options->style);
	if (!output_close() ||
	    (diff_has_limits(&options->request.limits) && !can_check_limits(&diff)))
		return EXIT_FAILURE;
	log_diff_failures(&diff);
	return diff.failures ? STATUS_OVER_LIMIT :
	       diff.undecided && !options->request.limits.allows_inconclusive ?
			       STATUS_INCONCLUSIVE :
			       EXIT_SUCCESS;
}
