#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "commands/commands.h"
#include "options/completion.h"
#include "options/uftrace_advice.h"
#include "symbols/program/program.h"

static void print_help(FILE *file)
{
	fputs("usage: ftr COMMAND [options]\n"
	      "       ftr [options] PROGRAM [ARGS]    the same as: ftr live ...\n\n"
	      "Traces the function calls of a program: one built with -finstrument-functions or -pg,\n"
	      "or with -P . an ordinary build.\n\n"
	      "Commands:\n",
	      file);
	for (const struct command *const *command = all_commands; *command; command++)
		fprintf(file, "  %-8s %s\n", (*command)->name, (*command)->summary);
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

/* The words follow COMPLETE_OPTION, and the last is the one to complete. */
static int complete(int count, char **words)
{
	const struct command *command = count > 1 ? command_find(words[0]) : NULL;

	if (command) {
		words[0] = COMPLETE_OPTION;
		return command->run(count + 1, words - 1);
	}
	return complete_command_name(all_commands, words) ? EXIT_SUCCESS :
							    live_command.run(count + 2, words - 2);
}

/* Whether the next word is the option's value. Only a command's own table can tell for sure. */
static bool takes_next_word(const char *word, const char *next)
{
	const struct option_spec *const tables[] = { data_specs,   patch_specs,	 record_specs,
						     budget_specs, filter_specs, value_specs,
						     match_specs,  debug_specs,	 selection_specs,
						     replay_specs, output_specs };
	const bool is_long = word[1] == '-';

	for (const char *letter = word + 1; *letter; letter++) {
		for (size_t i = 0; i < COUNT_OF(tables); i++)
			for (const struct option_spec *spec = tables[i]; spec->name; spec++)
				if (is_long ? !strcmp(spec->name, word + 2) :
					      spec->letter == *letter &&
						      (spec->argument || !letter[1]))
					return (is_long || !letter[1]) &&
					       option_takes_next(spec, next);
		if (is_long)
			break;
	}
	return (is_long ? !strchr(word, '=') : !word[2]) && *next != '-' && !command_find(next);
}

/* As in "ftr -d old.data report". */
static void move_command_first(char **words)
{
	size_t count = 0;

	while (words[count] && words[count + 1] && words[count][0] == '-' && words[count][1] &&
	       strcmp(words[count], "--") != 0)
		count += 1 + takes_next_word(words[count], words[count + 1]);

	char *name = words[count];

	if (!name || !command_find(name))
		return;
	memmove(words + 1, words, count * sizeof(*words));
	words[0] = name;
}

static void do_nothing(int number)
{
}

/*
 * A stream that nobody reads must not end us, and a closed one must not become a file that we open.
 * Both measures end at an exec, so a program finds its streams and SIGPIPE as we did.
 */
static void guard_standard_streams(void)
{
	if (signal(SIGPIPE, do_nothing) == SIG_IGN)
		signal(SIGPIPE, SIG_IGN);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	guard_standard_streams();
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (is_option(argv[1], "-h", "--help") || !strcmp(argv[1], "help")) {
		const struct command *topic = argv[2] ? command_find(argv[2]) : NULL;

		if (topic)
			return topic->run(2, (char *[]){ argv[2], "--help", NULL });
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (is_option(argv[1], "-V", "--version")) {
		puts("ftr " FTR_VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], COMPLETE_OPTION))
		return complete(argc - 2, argv + 2);

	move_command_first(argv + 1);

	const struct command *command = command_find(argv[1]);

	if (command)
		return command->run(argc - 1, argv + 1);
	if (advice_for_command(argv[1])) {
		log_message("there is no command '%s'; %s", argv[1], advice_for_command(argv[1]));
		return STATUS_USAGE;
	}

	bool is_word = *argv[1] != '-' && !strchr(argv[1], '/');
	AUTO_FREE char *program = is_word ? program_find(argv[1]) : NULL;

	if (is_word && !program) {
		log_message(
			"'%s' is neither an ftr command nor a program here or in PATH; see 'ftr --help'",
			argv[1]);
		return STATUS_NOT_FOUND;
	}
	return live_command.run(argc, argv);
}
