#include <unistd.h>

#include "base/temporary.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/recording/budget_summary.h"
#include "options/path_pattern.h"

static const struct option_spec specs[] = {
	{ "data", 'd', "FILE",
	  "keep the trace in FILE (default: keep none);\n%p, %h, %q{VAR} and %% are expanded, as by record",
	  set_text, .offset = offsetof(struct common_options, data) },
	{ 0 },
};

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	struct record_request request = { 0 };
	struct chosen chosen = { 0 };
	struct selection_options wanted = { .request.begins_at_script = true };
	struct replay_style style = REPLAY_DEFAULTS;
	const struct option_group groups[] = {
		{ specs, &common },
		RECORD_GROUPS(&chosen, &request),
		{ selection_specs, &wanted.request },
		{ replay_specs, &style },
		{ output_specs, &common },
		{ 0 },
	};
	struct record_result result;
	AUTO_SELECTION selection = { 0 };

	request.command = options_parse(&live_command, groups, OPERANDS_PROGRAM, argc, argv);

	AUTO_FREE char *kept = common.data ? expand_trace_path(common.data) : NULL;

	if (request.aggregates) {
		log_message(
			"live replays a timeline, so it cannot go with --aggregate; use 'ftr record'");
		exit(STATUS_USAGE);
	}
	complete_record_request(&request, &chosen);

	AUTO_FREE char *temporary = kept ? NULL : temporary_create("live");

	request.path = kept ?: temporary;
	if (!request.path)
		exit(STATUS_TRACER_FAILED);

	bool opened = record_program(&request, &result) &&
		      open_selection(&selection, request.path, &wanted);

	if (opened)
		summarise_budget(&request);
	vector_deinit(&wanted.request.tids);
	record_request_deinit(&request);
	if (temporary)
		unlink(temporary);
	if (opened) {
		output_open(!common.no_pager, common.color);
		print_replay(&selection, &style);
	}
	return opened && output_close() ? result.status : result.status ?: STATUS_TRACER_FAILED;
}

const struct command live_command = {
	.name = "live",
	.operands = "PROGRAM [ARGS]",
	.summary = "Record a program to a temporary file, or to -d FILE, then replay it",
	.examples = "  ftr live -D 3 ./app input.txt\n"
		    "  ftr ./app                      # the same as: ftr live ./app\n",
	.run = run,
	.common = "patch filter notrace depth time-filter auto-args my-code",
};
