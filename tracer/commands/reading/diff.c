#include <unistd.h>

#include "commands/reading/comparison.h"
#include "output/output_file.h"
#include "view/comparing/first_difference.h"

#define THREADS_SHOWN 5

struct first_options {
	bool is_wanted, no_args;
};

static const struct option_spec first_specs[] = {
	{ "first", 0, NULL, "show the first call at which each thread differs", set_flag,
	  .offset = offsetof(struct first_options, is_wanted), .needs = CAP_TIMELINE,
	  .excludes = "graph output-fields sort only min-change fail-above fail-share" },
	{ "no-args", 0, NULL, "with --first, ignore arguments and results", set_flag,
	  .offset = offsetof(struct first_options, no_args) },
	{ 0 },
};

static int show_first(const char *old_path, const char *new_path, struct diff_options *options,
		      bool with_values, struct selection_options *wanted,
		      const struct common_options *common)
{
	AUTO_SELECTION old = { 0 };
	AUTO_SELECTION new = { 0 };
	CLEANUP(partings_deinit) struct partings partings = { 0 };
	const uint64_t top = options->style.top;

	complete_diff_options(options);

	const bool is_json = options->format == FORMAT_JSON;

	if (options->format > FORMAT_JSON) {
		log_message("--first has the formats text and json");
		exit(STATUS_USAGE);
	}
	if (!open_selections(&old, old_path, &new, new_path, wanted))
		return EXIT_FAILURE;
	partings_init(&partings, &old, &new, with_values);
	if (!options->output)
		output_open(!common->no_pager, common->color);
	else if (!output_open_file(options->output, 0))
		return EXIT_FAILURE;
	print_partings(&partings, (const struct selection *[]){ &old, &new },
		       is_json ? FORMAT_JSON : FORMAT_TEXT,
		       top			       ?:
			       options->all || is_json ? 0 :
							 THREADS_SHOWN);
	return finish_output();
}

static int diff_traces(const char *old_path, const char *new_path, struct diff_options *options,
		       struct selection_options *wanted, const struct common_options *common)
{
	AUTO_SELECTION old_selection = { 0 };
	AUTO_SELECTION new_selection = { 0 };
	AUTO_SERIES old = { 0 };
	AUTO_SERIES new = { 0 };

	complete_diff_options(options);
	wanted->request.samples = SAMPLES_OF_TIME;
	old.by_path = new.by_path = options->by_path;
	if (!open_selections(&old_selection, old_path, &new_selection, new_path, wanted))
		return EXIT_FAILURE;
	/* Both sides must be split by samples, or neither; and corrected by them likewise. */
	if (!old_selection.counter || !new_selection.counter)
		old_selection.counter = new_selection.counter = 0;
	if (!old_selection.corrector || !new_selection.corrector) {
		corrector_destroy(old_selection.corrector ?: new_selection.corrector);
		old_selection.corrector = new_selection.corrector = NULL;
	}
	for (const struct selection *const *side =
		     (const struct selection *[]){ &old_selection, &new_selection, NULL };
	     *side; side++) {
		note_steps(&old.steps, &(*side)->names);
		note_steps(&new.steps, &(*side)->names);
		old.lacks_samples = new.lacks_samples |=
			(*side)->trace->counts_site && !(*side)->counted_clock;
	}
	if (old.lacks_samples)
		old_selection.counted_clock = new_selection.counted_clock = 0;
	if (!series_add(&old, &old_selection) || !series_add(&new, &new_selection))
		return EXIT_FAILURE;
	return show_diff(&old, &new, options, common);
}

int run_report_diff(const char *old_path, const char *new_path, struct common_options *common,
		    struct selection_options *wanted, enum output_format format, const char *sort)
{
	struct diff_options options = DIFF_DEFAULTS;

	options.format = format;
	if (sort && !parse_diff_key(sort, &options))
		exit(STATUS_USAGE);
	return diff_traces(old_path, new_path, &options, wanted, common);
}

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	struct selection_options wanted = { 0 };
	struct diff_options options = DIFF_DEFAULTS;
	struct first_options first = { 0 };
	const struct option_group groups[] = {
		{ diff_specs, &options },	   { first_specs, &first },
		{ sample_specs, &wanted.request }, SELECTION_GROUPS(&wanted),
		{ output_specs, &common },	   { 0 },
	};
	char **paths = options_parse(&diff_command, groups, OPERANDS_PAIR, argc, argv);
	AUTO_FREE char *previous = text_format("%s.old", data_path(&common));

	if (paths[0] ? !paths[1] : access(previous, F_OK)) {
		log_message("diff needs two traces, OLD and NEW; see 'ftr diff --help'");
		exit(STATUS_USAGE);
	}

	const char *old = paths[0] ?: previous, *new = paths[0] ? paths[1] : data_path(&common);

	if (first.is_wanted)
		return show_first(old, new, &options, !first.no_args, &wanted, &common);
	if (!options_exclude("a comparison of sums; add --first", "no-args"))
		exit(STATUS_USAGE);
	return diff_traces(old, new, &options, &wanted, &common);
}

const struct command diff_command = {
	.name = "diff",
	.operands = "[OLD NEW]",
	.summary = "Compare two traces: each change is NEW minus OLD",
	.examples = "  ftr diff before.ftr after.ftr\n"
		    "  ftr diff                       # the last two: ftr.data.old and ftr.data\n"
		    "  ftr diff --graph --compensate before.ftr after.ftr\n"
		    "  ftr diff --first good.ftr bad.ftr   # where the two runs part\n"
		    "  ftr diff -o change.svg before.ftr after.ftr\n"
		    "  ftr diff --fail-above calls=1%,total=5% main.ftr branch.ftr\n",
	.run = run,
	.common = "sort top graph fail-above first",
};
