#include "options/help.h"

#include <stdio.h>
#include <string.h>

#define HELP_COLUMN 30
#define HELP_WIDTH 50

/* An option that no purpose lists is one of the command's own, and those come first. */
static const struct purpose {
	const char *title, *names;
} purposes[] = {
	{ "What to trace",
	  "patch unpatch force nest-libcall python no-python syscalls allocations pid duration" },
	{ "Which calls to keep",
	  "filter notrace hide caller-filter depth time-filter my-code no-libcall time-range tid "
	  "loc-filter size-filter no-builtins no-inline frames trigger trace match" },
	{ "Arguments and results", "auto-args argument retval string-limit" },
	{ "Long runs", "max-size ring max-snapshots aggregate max-paths" },
	{ "Samples", "sample hz sample-event faults no-samples" },
	{ "Times",
	  "max-overhead repeat warmup cpu time compensate no-compensate time-inlined no-sched clock "
	  "estimate-return no-randomize-addr" },
	{ "Names and sources", "demangle srcline libname source-map debug-dir debuginfod" },
	{ "As uftrace spells them",
	  "disable max-stack no-event chrome flame-graph graphviz mermaid" },
	{ "General", "data opt-file no-pager color help" },
};

/* The length of the first line of an option's help, which breaks at a blank if it is too long. */
static int help_line_length(const char *help)
{
	size_t length = strcspn(help, "\n");
	const char *blank = length > HELP_WIDTH ? memrchr(help, ' ', HELP_WIDTH + 1) : NULL;

	return blank ? (int)(blank - help) : (int)length;
}

static void print_option(const struct option_spec *spec)
{
	int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

	width += printf("--%s %s", spec->name, spec->argument ?: "");
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	for (const char *line = spec->help; *line; width = 0) {
		int length = help_line_length(line);

		printf("%*s%.*s\n", HELP_COLUMN - width, "", length, line);
		line += length + (line[length] != 0);
	}
}

/* The title goes before the first option that is printed, and is then NULL. */
static void print_once(const known_options *known, const struct known_option *option,
		       bool *is_printed, const char **title)
{
	if (!option || is_printed[option - known->items])
		return;
	if (*title)
		printf("\n%s:\n", *title);
	*title = NULL;
	is_printed[option - known->items] = true;
	print_option(option->spec);
}

static void print_purpose(const struct purpose *purpose, const known_options *known,
			  bool *is_printed)
{
	const char *title = purpose->title;

	for (const char *name = purpose->names ?: ""; *name; name += strspn(name, " ")) {
		const size_t length = strcspn(name, " ");

		print_once(known, find_long_option(known, name, length), is_printed, &title);
		name += length;
	}
}

static bool has_purpose(const struct option_spec *spec)
{
	for (size_t i = 0; i < COUNT_OF(purposes); i++)
		if (is_listed(spec->name, purposes[i].names))
			return true;
	return false;
}

void print_command_help(const struct command *command, const known_options *known)
{
	AUTO_FREE bool *is_printed = NEW_ARRAY(bool, known->count);
	const char *title = command->common ? "More options" : "Options";

	printf("usage: ftr %s [options]%s%s\n\n%s.\n\nExamples:\n%s", command->name,
	       *command->operands ? " " : "", command->operands, command->summary,
	       command->examples);
	print_purpose(&(struct purpose){ "Common options", command->common }, known, is_printed);
	vector_each(option, known)
		if (!has_purpose(option->spec))
			print_once(known, option, is_printed, &title);
	for (size_t i = 0; i < COUNT_OF(purposes); i++)
		print_purpose(&purposes[i], known, is_printed);
}
