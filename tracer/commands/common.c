/* The list of commands, and the options that several of them take. */
#include "commands/commands.h"

const struct command *const all_commands[] = {
	&record_command, &replay_command,   &report_command, &graph_command,  &callers_command,
	&pairs_command,	 &annotate_command, &tui_command,    &diff_command,   &compare_command,
	&view_command,	 &dump_command,	    &info_command,   &live_command,   &check_command,
	&merge_command,	 &control_command,  &top_command,    &script_command, NULL,
};

static const struct choice colors[] = {
	{ "auto", COLOR_AUTO }, { "yes", COLOR_YES },  { "always", COLOR_YES }, { "on", COLOR_YES },
	{ "no", COLOR_NO },	{ "never", COLOR_NO }, { "off", COLOR_NO },	{ 0 },
};

static const struct choice demanglings[] = {
	{ "short", DEMANGLE_SHORT },
	{ "simple", DEMANGLE_SIMPLE },
	{ "full", DEMANGLE_FULL },
	{ "no", DEMANGLE_NO },
	{ 0 },
};

static const struct choice times[] = { { "wall", TIME_WALL }, { "cpu", TIME_CPU }, { 0 } };

const struct choice text_or_json[] = {
	{ "text", FORMAT_TEXT }, { "normal", FORMAT_TEXT }, { "json", FORMAT_JSON }, { 0 }
};

static bool add_tids(void *field, const char *text, const struct option_spec *spec)
{
	do {
		size_t length = strcspn(text, ",");
		uint64_t tid;

		if (!parse_positive(spec->name, text, length, INT32_MAX, &tid))
			return false;
		vector_push((tid_list *)field, tid);
		text += length;
	} while (*text++);
	return true;
}

const struct option_spec data_specs[] = {
	{ "data", 'd', "FILE", "the trace (default: " TRACE_DEFAULT_PATH ")", set_text,
	  .offset = offsetof(struct common_options, data) },
	{ 0 },
};

const struct option_spec output_specs[] = {
	{ "no-pager", 0, NULL, "do not page output on a terminal", set_flag,
	  .offset = offsetof(struct common_options, no_pager) },
	{ "color", 0, "WHEN", "auto (default), yes or no", set_choice,
	  .offset = offsetof(struct common_options, color), .choices = colors, .implied = "yes" },
	{ 0 },
};

const struct option_spec format_specs[] = {
	{ "format", 0, "FORMAT", "text (default) or json", set_choice, .choices = text_or_json },
	{ 0 },
};

const struct option_spec sample_specs[] = {
	{ "no-samples", 0, NULL, "go by the calls' timestamps alone", set_flag,
	  .offset = offsetof(struct selection_request, no_samples) },
	{ 0 },
};

const struct option_spec counter_specs[] = {
	{ "sample-event", 0, "EVENT",
	  "show the samples of this event, if the trace has\nseveral (default: the CPU's clock)",
	  set_text, .offset = offsetof(struct selection_request, counter), .needs = CAP_SAMPLES,
	  .excludes = "no-samples" },
	{ 0 },
};

const struct option_spec selection_specs[] = {
	{ "time-range", 'r', "A~B",
	  "show only this interval, as in 1.5ms~2ms from the\nfirst event; either end may be left out",
	  set_time_range, .offset = offsetof(struct selection_request, range) },
	{ "compensate", 0, NULL,
	  "take the tracer's own cost out of timestamps,\n-r and -t too, and not only out of durations",
	  set_flag, .offset = offsetof(struct selection_request, compensates) },
	{ "no-compensate", 0, NULL, "show all times as they were recorded", set_flag,
	  .offset = offsetof(struct selection_request, no_compensation), .excludes = "compensate" },
	{ "time", 0, "KIND", "wall (default), or cpu for time on the CPU alone", set_choice,
	  .offset = offsetof(struct selection_request, time), .choices = times },
	{ "no-sched", 0, NULL, "leave out when threads were off the CPU", set_flag,
	  .offset = offsetof(struct selection_request, no_waits) },
	{ "no-event", 0, NULL, "the same as --no-sched", set_flag,
	  .offset = offsetof(struct selection_request, no_waits) },
	{ "tid", 0, "TID,...", "show only these threads", add_tids,
	  .offset = offsetof(struct selection_request, tids) },
	{ "demangle", 0, "HOW",
	  "C++ and Rust names: short (default); simple, which joins a template's instances; full; or no",
	  set_choice, .offset = offsetof(struct selection_request, demangling),
	  .choices = demanglings },
	{ 0 },
};

const struct command *command_find(const char *name)
{
	const struct command *const *command = all_commands;

	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

const char *data_path(const struct common_options *options)
{
	return options->data ?: TRACE_DEFAULT_PATH;
}

int finish_output(void)
{
	return output_close() ? EXIT_SUCCESS : EXIT_FAILURE;
}
