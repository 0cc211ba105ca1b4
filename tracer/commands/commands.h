/* The commands, and the groups of options that several of them take. */
#pragma once

#include "analysis/read/capabilities.h"
#include "options/filters.h"
#include "options/numbers.h"
#include "options/parser.h"
#include "output/output.h"
#include "record/recorder.h"
#include "view/replay.h"

extern const struct command record_command, replay_command, report_command, graph_command,
	callers_command, pairs_command, annotate_command, diff_command, compare_command,
	info_command, live_command, check_command, view_command, dump_command, tui_command,
	merge_command, control_command, top_command, script_command;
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
	struct chosen chosen;
	struct selection_request request;
};

/* The group for commands that read binaries. It stores nothing, but its offsets need a base. */
#define DEBUG_GROUP             \
	{                       \
		debug_specs, "" \
	}

/* The groups that fill a struct selection_options. */
#define SELECTION_GROUPS(options)                                                  \
	{ filter_specs, &(options)->chosen }, { match_specs, &(options)->chosen }, \
	{                                                                          \
		selection_specs, &(options)->request                               \
	}

/* The groups that say what to record. They fill a struct chosen and a struct record_request. */
#define RECORD_GROUPS(chosen, request)                                                 \
	{ patch_specs, chosen }, { record_specs, request }, { budget_specs, request }, \
		{ filter_specs, chosen }, { value_specs, chosen }, DEBUG_GROUP,        \
	{                                                                              \
		match_specs, chosen                                                    \
	}

extern const struct option_spec data_specs[], output_specs[]; /* struct common_options */
extern const struct option_spec selection_specs[]; /* struct selection_request */
extern const struct option_spec sample_specs[], counter_specs[]; /* struct selection_request */
extern const struct option_spec record_specs[], budget_specs[]; /* struct record_request */
extern const struct option_spec replay_specs[]; /* struct replay_style, from REPLAY_DEFAULTS */
extern const struct option_spec format_specs[]; /* enum output_format */
extern const struct option_spec debug_specs[]; /* nothing */
extern const struct choice text_or_json[];

#define REPLAY_DEFAULTS ((struct replay_style){ .fields = 1 << REPLAY_DURATION | 1 << REPLAY_TID })

const char *data_path(const struct common_options *options);

/* Uses up what was chosen, or exits with STATUS_USAGE. */
void complete_record_request(struct record_request *request, struct chosen *chosen);

/*
 * Opens a trace, and uses up the options. Fails if the trace lacks what the running command or a
 * given option needs. The selection, zero at first, needs deinit either way.
 */
bool open_selection(struct selection *selection, const char *path,
		    struct selection_options *options);

/* Opens two traces in that way. A pattern or a tid need be in only one of them. */
bool open_selections(struct selection *old, const char *old_path, struct selection *new,
		     const char *new_path, struct selection_options *options);

/* `ftr diff` for `report --diff`. The sort key may be NULL. Returns the exit status. */
int run_report_diff(const char *old_path, const char *new_path, struct common_options *common,
		    struct selection_options *wanted, enum output_format format, const char *sort);

/* The format that `ftr dump` would write to a file of this name, or NULL. */
const char *dump_format_for(const char *path);

#define AUTO_SELECTION CLEANUP(selection_deinit) struct selection

/* Ends the output, and gives a command's exit status. */
int finish_output(void);
