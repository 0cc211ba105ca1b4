#include "tui/tui.h"
#include "base/progress.h"
#include "commands/reading/reading.h"
#include "tui/messages.h"
#include "tui/terminal.h"

static int run(int argc, char **argv)
{
	AUTO_READING reading = { .wanted.request.samples = SAMPLES_OF_ANY_EVENT };
	AUTO_FREE source_map maps = { 0 };
	const struct option_group groups[] = { { source_map_specs, &maps }, DEBUG_GROUP, { 0 } };
	const char *function =
		reading_parse(&reading, &tui_command, groups, OPERANDS_OPTIONAL, argc, argv);

	/* Progress on stderr would be held back with the messages. The screen shows its own. */
	progress_set_display(NULL);
	output_open(false, reading.common.color);
	messages_begin();

	bool has_run = reading_open(&reading) && terminal_check() &&
		       tui_run(&reading.selection, function, &maps);

	messages_end();
	return has_run ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command tui_command = {
	.name = "tui",
	.operands = "[FUNC]",
	.summary = "Browse the call tree, the report, callers and source in the terminal",
	.examples = "  ftr tui\n"
		    "  ftr tui --compensate -t 10us\n"
		    "  ftr tui gc_collect_main\n",
	.run = run,
	.common = "data time-filter my-code",
};
