#include <stdio.h>

#include "commands/commands.h"
#include "symbols/program.h"

static const struct command *const commands[] = {
	&record_command, &replay_command, &report_command, &graph_command,
	&info_command,	 &live_command,	  &check_command,
};

static void print_help(FILE *file)
{
	fputs("usage: ftr COMMAND [options]\n"
	      "       ftr [options] PROGRAM [ARGS]    the same as: ftr live ...\n\n"
	      "Traces the function calls of a program built with -finstrument-functions or -pg.\n\n"
	      "Commands:\n",
	      file);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(file, "  %-7s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'ftr COMMAND --help' gives a command's options, and 'ftr --version' the version.\n\n"
	      "Examples:\n"
	      "  ftr record ./python -c pass\n"
	      "  ftr graph\n"
	      "  ftr report --sort self\n"
	      "  ftr replay --depth 5\n",
	      file);
}

static bool is_option(const char *word, const char *letter, const char *name)
{
	return !strcmp(word, letter) || !strcmp(word, name);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (is_option(argv[1], "-h", "--help")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (is_option(argv[1], "-V", "--version")) {
		puts("ftr " FTR_VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (!strcmp(argv[1], commands[i]->name))
			return commands[i]->run(argc - 1, argv + 1);

	bool is_word = *argv[1] != '-' && !strchr(argv[1], '/');
	AUTO_FREE char *program = is_word ? program_find(argv[1]) : NULL;

	if (is_word && !program) {
		say("'%s' is neither an ftr command nor a program in PATH; see 'ftr --help'",
		    argv[1]);
		return STATUS_NOT_FOUND;
	}
	return live_command.run(argc, argv);
}
