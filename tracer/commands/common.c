/* What the commands have in common. */
#include "commands/commands.h"

#define DEFAULT_DATA "ftr.data"

const struct command *const all_commands[] = {
	&record_command, &replay_command, &report_command, &graph_command,
	&info_command,	 &live_command,	  &check_command,  NULL,
};

static const struct choice colors[] = {
	{ "auto", COLOR_AUTO }, { "yes", COLOR_YES },  { "always", COLOR_YES }, { "on", COLOR_YES },
	{ "no", COLOR_NO },	{ "never", COLOR_NO }, { "off", COLOR_NO },	{ 0 },
};

static const struct choice demanglings[] = {
	{ "simple", DEMANGLE_SIMPLE },
	{ "full", DEMANGLE_FULL },
	{ "no", DEMANGLE_NO },
	{ 0 },
};

const struct choice text_or_json[] = { { "text", FORMAT_TEXT }, { "json", FORMAT_JSON }, { 0 } };

static bool set_depth(void *field, const char *text, const struct option_spec *spec)
{
	uint64_t depth;

	if (!parse_positive(spec->name, text, strlen(text), INT32_MAX, &depth))
		return false;
	*(uint32_t *)field = (uint32_t)depth;
	return true;
}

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
	{ "data", 'd', "FILE", "the trace (default: " DEFAULT_DATA ")", set_text,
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

const struct option_spec selection_specs[] = {
	{ "depth", 'D', "N", "show only N levels of calls", set_depth,
	  .offset = offsetof(struct selection_options, depth) },
	{ "tid", 0, "TID,...", "show only these threads", add_tids,
	  .offset = offsetof(struct selection_options, tids) },
	{ "no-libcall", 0, NULL, "leave out library calls", set_flag,
	  .offset = offsetof(struct selection_options, no_libcall) },
	{ "demangle", 0, "HOW", "C++ and Rust names: simple (default), full or no", set_choice,
	  .offset = offsetof(struct selection_options, demangling), .choices = demanglings },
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
	return options->data ?: DEFAULT_DATA;
}

bool open_selection(struct selection *selection, const char *path,
		    struct selection_options *options)
{
	struct trace *trace = trace_open(path);
	bool opened =
		trace && selection_init(selection, trace, &options->tids,
					options->depth ?: DEPTH_UNLIMITED, options->demangling);

	vector_deinit(&options->tids);
	if (opened && options->no_libcall)
		selection_hide_library_calls(selection);
	return opened;
}

int finish_output(void)
{
	return output_close() ? EXIT_SUCCESS : EXIT_FAILURE;
}
