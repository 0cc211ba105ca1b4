#include "commands/reading/reading.h"

static const struct choice fields[] = {
	{ "duration", REPLAY_DURATION }, { "tid", REPLAY_TID },	      { "addr", REPLAY_ADDR },
	{ "time", REPLAY_TIME },	 { "delta", REPLAY_DELTA },   { "elapsed", REPLAY_ELAPSED },
	{ "task", REPLAY_TASK },	 { "module", REPLAY_MODULE }, { 0 },
};

static bool set_column_offset(void *field, const char *text, const struct option_spec *spec)
{
	return parse_positive32(spec->name, text, MAX_INDENTED_LEVELS, field);
}

static const struct choice formats[] = { { "text", FORMAT_TEXT },
					 { "normal", FORMAT_TEXT },
					 { 0 } };

const struct option_spec replay_specs[] = {
	{ "output-fields", 'f', "LIST",
	  "columns: duration, tid, addr, time, delta,\nelapsed, task, module; all or none; +LIST adds\nto the default, duration,tid",
	  set_fields, .offset = offsetof(struct replay_style, fields), .choices = fields },
	{ "no-merge", 0, NULL, "give a leaf call two lines, like the others", set_flag,
	  .offset = offsetof(struct replay_style, no_merge) },
	{ "no-comment", 0, NULL, "leave out waits, and comments at the ends of calls", set_flag,
	  .offset = offsetof(struct replay_style, no_comment) },
	{ "no-args", 0, NULL, "leave out arguments and return values", set_flag,
	  .offset = offsetof(struct replay_style, no_args) },
	{ "collapse-repeats", 0, NULL,
	  "show a run of identical calls once, with its count\nand its summed time", set_flag,
	  .offset = offsetof(struct replay_style, collapse_repeats) },
	{ "srcline", 0, NULL, "show where each function is defined", set_flag,
	  .offset = offsetof(struct replay_style, srcline) },
	{ "libname", 0, NULL, "show the library of each library call", set_flag,
	  .offset = offsetof(struct replay_style, libname) },
	{ "column-view", 0, NULL, "give each thread a column of its own", set_flag,
	  .offset = offsetof(struct replay_style, column_view) },
	{ "column-offset", 0, "N", "the same, with columns N levels apart (default: 8)",
	  set_column_offset, .offset = offsetof(struct replay_style, column_offset) },
	{ "task-newline", 0, NULL, "leave a blank line where the thread changes", set_flag,
	  .offset = offsetof(struct replay_style, task_newline) },
	{ "format", 0, "text", "the only one; 'ftr dump' has others", set_choice,
	  .offset = offsetof(struct replay_style, format), .choices = formats },
	{ 0 },
};

static int run(int argc, char **argv)
{
	AUTO_READING reading = { 0 };
	struct replay_style style = REPLAY_DEFAULTS;
	const struct option_group groups[] = { { replay_specs, &style }, { 0 } };

	reading_parse(&reading, &replay_command, groups, OPERANDS_NONE, argc, argv);
	reading.wanted.request.begins_at_script = true;
	if (!reading_open(&reading))
		return EXIT_FAILURE;
	reading_begin_output(&reading);
	print_replay(&reading.selection, &style);
	return finish_output();
}

const struct command replay_command = {
	.name = "replay",
	.operands = "",
	.summary = "Show every call in the order in which it happened",
	.examples = "  ftr replay --depth 5\n"
		    "  ftr replay --tid 4711 -f +elapsed,module\n"
		    "  ftr replay --collapse-repeats --srcline\n",
	.run = run,
	.common = "data depth time-filter filter notrace my-code time-range collapse-repeats",
	.needs = CAP_TIMELINE,
};
