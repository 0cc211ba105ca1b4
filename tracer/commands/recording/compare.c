#include <stdio.h>
#include <wordexp.h>

#include "base/text.h"
#include "commands/reading/comparison.h"
#include "commands/recording/compare_runs.h"
#include "output/output_file.h"

static const struct option_spec specs[] = {
	{ "repeat", 'n', "N",
	  "record each command N times (default: 10, and up\nto 80 while --fail-above is inconclusive)",
	  set_runs, .offset = offsetof(struct contest, count) },
	{ "warmup", 0, "K", "first run each K times, to no account (default: 1)", set_warmups,
	  .offset = offsetof(struct contest, warmups) },
	{ "show-output", 0, NULL, "send what the programs print to stderr", set_flag,
	  .offset = offsetof(struct contest, shows_output) },
	{ 0 },
};

static bool split_command(const char *text, wordexp_t *words)
{
	int error = wordexp(text, words, WRDE_NOCMD | WRDE_UNDEF);

	if (error == WRDE_BADCHAR || error == WRDE_CMDSUB)
		return fail(
			"'%s' needs a shell, and none is used; quote any |&;<>(){}` in it, or use sh -c",
			text);
	if (error)
		return fail("cannot split '%s' into words: %s", text,
			    error == WRDE_BADVAL ? "a variable is not set" :
						   "check its quotes and brackets");
	return words->we_wordc || fail("a command is empty");
}

static bool check_operands(char **texts, const struct selection_request *reading)
{
	if (!texts[0] || !texts[1])
		return fail("compare needs two commands, each in quotes; see 'ftr compare --help'");
	return !reading->tids.count ||
	       fail("--tid cannot go with compare: each run has threads of its own");
}

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	struct record_request recording = { 0 };
	struct selection_request reading = { .samples = SAMPLES_OF_TIME };
	struct chosen chosen = { 0 };
	struct diff_options options = DIFF_DEFAULTS;
	struct contest contest = { .request = &options.request,
				   .warmups = 1,
				   .recording = &recording,
				   .reading = &reading };
	const struct option_group groups[] = {
		{ specs, &contest },
		{ diff_specs, &options },
		RECORD_GROUPS(&chosen, &recording),
		{ sample_specs, &reading },
		{ selection_specs, &reading },
		{ output_specs, &common },
		{ 0 },
	};
	char **texts = options_parse(&compare_command, groups, OPERANDS_PAIR, argc, argv);
	wordexp_t words[2] = { 0 };

	complete_diff_options(&options);
	complete_record_request(&recording, &chosen);
	if (recording.ring_size) {
		log_message("--ring cannot go with compare, which needs every call of each run");
		exit(STATUS_USAGE);
	}
	if (!check_operands(texts, &reading) || !split_command(texts[0], &words[0]) ||
	    !split_command(texts[1], &words[1]))
		exit(STATUS_USAGE);
	contest.commands[0] = words[0].we_wordv;
	contest.commands[1] = words[1].we_wordv;
	options.request.paired = options.style.is_of_commands = true;

	struct series series[2] = { { .by_path = options.by_path },
				    { .by_path = options.by_path } };
	int status = output_check_file(options.output) && alternate_runs(&contest, series) ?
			     show_diff(&series[0], &series[1], &options, &common) :
			     EXIT_FAILURE;

	for (int side = 0; side < 2; side++) {
		series_deinit(&series[side]);
		wordfree(&words[side]);
	}
	record_request_deinit(&recording);
	return status;
}

const struct command compare_command = {
	.name = "compare",
	.operands = "'OLD COMMAND' 'NEW COMMAND'",
	.summary = "Record two commands in turns, and show what really differs",
	.examples = "  ftr compare -n 30 './python -c pass' './python -S -c pass'\n"
		    "  ftr compare -P . --compensate --graph old/app new/app\n"
		    "  ftr compare --fail-above total=5% 'old/app in.txt' 'new/app in.txt'\n",
	.run = run,
	.common = "repeat fail-above patch filter graph",
};
