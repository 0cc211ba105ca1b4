#include "view/callers.h"
#include "commands/reading/reading.h"

static const struct choice orders[] = {
	{ "total", ARCS_BY_TIME },
	{ "calls", ARCS_BY_CALLS },
	{ "call", ARCS_BY_CALLS },
	{ "name", ARCS_BY_NAME },
	{ "func", ARCS_BY_NAME },
	{ "site", ARCS_BY_SITE },
	{ 0 },
};

static const struct option_spec specs[] = {
	{ "sort", 's', "KEY", "order rows by total (default), calls, name or site", set_choice,
	  .offset = offsetof(struct callers_style, order), .choices = orders },
	{ "top", 0, "N", "show only the first N callers and callees", set_count,
	  .offset = offsetof(struct callers_style, top) },
	{ "no-sites", 0, NULL, "a row for each function, not for each call site", set_flag,
	  .offset = offsetof(struct callers_style, no_sites) },
	{ 0 },
};

static int run(int argc, char **argv)
{
	AUTO_READING reading = { .wanted.request = { .samples = SAMPLES_OF_TIME,
						     .locates_calls = true } };
	struct callers_style style = { 0 };
	const struct option_group groups[] = { { specs, &style },
					       { weight_specs, &reading.wanted.chosen },
					       { sample_specs, &reading.wanted.request },
					       { format_specs, &style.format },
					       DEBUG_GROUP,
					       { 0 } };
	CLEANUP(callers_deinit) struct callers callers = { 0 };

	style.function =
		reading_parse(&reading, &callers_command, groups, OPERANDS_OPTIONAL, argc, argv);
	if (!style.function) {
		log_message("callers needs a function; 'ftr report' lists them");
		exit(STATUS_USAGE);
	}
	if (!reading_open(&reading) || !callers_init(&callers, &reading.selection, &style))
		return EXIT_FAILURE;
	reading_begin_output(&reading);
	print_callers(&callers);
	return finish_output();
}

const struct command callers_command = {
	.name = "callers",
	.operands = "FUNC",
	.summary = "Show who calls FUNC and what it calls, with each call site's count and time",
	.examples = "  ftr callers PyDict_SetItem\n"
		    "  ftr callers --no-sites -s calls --top 10 malloc\n",
	.run = run,
	.common = "data top sort no-sites my-code",
};
