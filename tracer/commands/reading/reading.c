#include "commands/reading/reading.h"

void reading_deinit(struct reading *reading)
{
	selection_deinit(&reading->selection);
}

const char *reading_parse(struct reading *reading, const struct command *command,
			  const struct option_group *own, enum operands operands, int argc,
			  char **argv)
{
	const struct option_group last[] = { SELECTION_GROUPS(&reading->wanted),
					     { output_specs, &reading->common },
					     { 0 } };
	AUTO_FREE VECTOR(struct option_group) groups = { 0 };

	vector_push(&groups, (struct option_group){ data_specs, &reading->common });
	for (; own->specs; own++)
		vector_push(&groups, *own);
	for (size_t i = 0; i < COUNT_OF(last); i++)
		vector_push(&groups, last[i]);
	return options_parse(command, groups.items, operands, argc, argv)[0];
}

bool reading_open(struct reading *reading)
{
	return open_selection(&reading->selection, data_path(&reading->common), &reading->wanted);
}

void reading_begin_output(const struct reading *reading)
{
	output_open(!reading->common.no_pager, reading->common.color);
}
