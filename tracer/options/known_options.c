#include "options/known_options.h"

#include <stdio.h>
#include <string.h>

#define HELP_COLUMN 30

void known_options_add(known_options *known, const struct option_spec *spec, void *field)
{
	if (!find_long_option(known, spec->name, strlen(spec->name)))
		vector_push(known, (struct known_option){ spec, field });
}

const struct known_option *find_long_option(const known_options *known, const char *name,
					    size_t length)
{
	vector_each(option, known)
		if (!strncmp(option->spec->name, name, length) && !option->spec->name[length])
			return option;
	return NULL;
}

const struct known_option *find_short_option(const known_options *known, char letter)
{
	vector_each(option, known)
		if (option->spec->letter == letter)
			return option;
	return NULL;
}

bool option_takes_next(const struct option_spec *spec, const char *next)
{
	if (!spec->implied)
		return spec->argument;
	return next && find_choice(spec->choices, next, strlen(next));
}

void print_command_help(const struct command *command, const known_options *known)
{
	printf("usage: ftr %s [options]%s%s\n\n%s.\n\nOptions:\n", command->name,
	       *command->operands ? " " : "", command->operands, command->summary);
	vector_each(option, known) {
		const struct option_spec *spec = option->spec;
		int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

		width += printf("--%s %s", spec->name, spec->argument ?: "");
		if (width >= HELP_COLUMN) {
			putchar('\n');
			width = 0;
		}
		for (const char *line = spec->help; *line; width = 0) {
			int length = (int)strcspn(line, "\n");

			printf("%*s%.*s\n", HELP_COLUMN - width, "", length, line);
			line += length + (line[length] != 0);
		}
	}
	printf("\nExamples:\n%s", command->examples);
}
