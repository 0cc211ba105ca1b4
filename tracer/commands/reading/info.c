#include "view/info.h"
#include "commands/commands.h"

static const struct option_spec specs[] = {
	{ "task", 0, NULL, "list only the processes and threads", .set = set_flag },
	{ 0 },
};

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	enum output_format format = FORMAT_TEXT;
	bool only_tasks = false;
	const struct option_group groups[] = {
		{ data_specs, &common },
		{ specs, &only_tasks },
		{ format_specs, &format },
		{ output_specs, &common },
		{ 0 },
	};
	AUTO_SELECTION selection = { 0 };

	options_parse(&info_command, groups, OPERANDS_NONE, argc, argv);
	if (!open_selection(&selection, data_path(&common),
			    &(struct selection_options){ .request.no_compensation = true }))
		return EXIT_FAILURE;
	output_open(!common.no_pager, common.color);
	(only_tasks ? print_task_info : print_info)(&selection, format);
	return finish_output();
}

const struct command info_command = {
	.name = "info",
	.operands = "",
	.summary = "Show what was recorded, where, and how completely",
	.examples = "  ftr info\n"
		    "  ftr info -d ftr.data.old --format json\n",
	.run = run,
};
