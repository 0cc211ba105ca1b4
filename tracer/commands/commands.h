/* The commands, and the groups of options that several of them take. */
#pragma once

#include "analysis/selection.h"
#include "commands/options.h"
#include "record/recorder.h"
#include "view/output.h"
#include "view/replay.h"

extern const struct command record_command, replay_command, report_command, graph_command,
	info_command, live_command, check_command;
extern const struct command *const all_commands[]; /* NULL ends it */

/* The command of that name, or NULL. */
const struct command *command_find(const char *name);

/* All zero is the default in each of these structures. */
struct common_options {
	const char *data;
	bool no_pager;
	enum color_choice color;
};

struct selection_options {
	uint32_t depth;
	tid_list tids;
	enum demangling demangling;
	bool no_libcall;
};

/* Patterns wait until all options are known, since --match may follow them. */
struct argument {
	const struct option_spec *spec;
	const char *text;
};

typedef VECTOR(struct argument) argument_list;

struct patch_options {
	argument_list rules;
	enum pattern_syntax syntax;
};

extern const struct option_spec data_specs[], output_specs[]; /* struct common_options */
extern const struct option_spec selection_specs[];
extern const struct option_spec patch_specs[]; /* struct patch_options */
extern const struct option_spec record_specs[]; /* struct record_request */
extern const struct option_spec replay_specs[]; /* struct replay_style, from REPLAY_DEFAULTS */
extern const struct option_spec format_specs[]; /* enum output_format */
extern const struct choice text_or_json[];

#define REPLAY_DEFAULTS ((struct replay_style){ .fields = 1 << REPLAY_DURATION | 1 << REPLAY_TID })

const char *data_path(const struct common_options *options);

/* Uses up the options, or exits with STATUS_USAGE. */
void make_patch_choice(struct patch_choice *choice, struct patch_options *options);

/* Opens a trace, and uses up the options. The selection, zero at first, needs deinit either way. */
bool open_selection(struct selection *selection, const char *path,
		    struct selection_options *options);

#define AUTO_SELECTION CLEANUP(selection_deinit) struct selection

/* Ends the output, and gives a command's exit status. */
int finish_output(void);
