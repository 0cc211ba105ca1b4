#include "tui/tui.h"
#include "base/progress.h"
#include "commands/reading/annotate.h"
#include "commands/commands.h"
#include "tui/messages.h"
#include "tui/terminal.h"

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	struct selection_options wanted = { 0 };
	AUTO_FREE source_map maps = { 0 };
	const struct option_group groups[] = {
		{ data_specs, &common },   { source_map_specs, &maps }, DEBUG_GROUP,
		SELECTION_GROUPS(&wanted), { output_specs, &common },	{ 0 },
	};
	AUTO_SELECTION selection = { 0 };
	const char *function =
		options_parse(&tui_command, groups, OPERANDS_OPTIONAL, argc, argv)[0];

	/* It would be held back with the messages. The screen has its own. */
	progress_set_display(NULL);
	output_open(false, common.color);
	messages_begin();

	bool has_run = open_selection(&selection, data_path(&common), &wanted) &&
		       terminal_check() && tui_run(&selection, function, &maps);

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
};
