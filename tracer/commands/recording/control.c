#include "commands/commands.h"
#include "control/link.h"

static const struct choice requests[] = {
	{ "on", REQUEST_ON },
	{ "off", REQUEST_OFF },
	{ "snapshot", REQUEST_SNAPSHOT },
	{ "finish", REQUEST_FINISH },
	{ 0 },
};

static bool parse_operands(char **operands, pid_t *pid, int *request)
{
	if (!operands[0] || !operands[1])
		return fail("control needs a process id, and one of on, off, snapshot and finish");
	if (!link_parse_pid(operands[0], pid))
		return false;
	for (const struct choice *choice = requests; choice->name; choice++) {
		*request = choice->value;
		if (!strcmp(choice->name, operands[1]))
			return true;
	}
	return fail("cannot '%s' a recording; choose from on, off, snapshot, finish", operands[1]);
}

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	const struct option_group groups[] = { { output_specs, &common }, { 0 } };
	char **operands = options_parse(&control_command, groups, OPERANDS_PAIR, argc, argv);
	pid_t pid;
	int request;

	if (!parse_operands(operands, &pid, &request))
		return STATUS_USAGE;

	CLEANUP(link_deinit) struct link link;
	struct cursor answer;

	if (!link_open(&link, pid))
		return EXIT_FAILURE;
	if (!link_ask(&link, request, &answer)) {
		log_message("%s", link.trouble ?: "the recording ended before it could answer");
		return EXIT_FAILURE;
	}
	if (!take_byte(&answer)) {
		log_message("%s", take_string(&answer));
		return EXIT_FAILURE;
	}
	output_open(false, common.color);
	out_printable(take_string(&answer));
	out_text("\n");
	return finish_output();
}

const struct command control_command = {
	.name = "control",
	.operands = "PID on|off|snapshot|finish",
	.summary = "Turn a running recording on or off, take a snapshot, or finish it",
	.examples = "  ftr record --trace off ./server &\n"
		    "  ftr control $! on\n"
		    "  ftr control $(pidof -s server) finish\n",
	.run = run,
};
