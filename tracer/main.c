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

	const struct command *command = command_find(argv[1]);

	if (command)
		return command->run(argc - 1, argv + 1);
	/* Most systems have a program called script, which would be run and traced. */
	if (advice_for_command(argv[1])) {
		log_message("there is no command '%s'; %s", argv[1], advice_for_command(argv[1]));
		return STATUS_USAGE;
	}

	bool is_word = *argv[1] != '-' && !strchr(argv[1], '/');
	AUTO_FREE char *program = is_word ? program_find(argv[1]) : NULL;

	if (is_word && !program) {
		log_message("'%s' is neither an ftr command nor a program in PATH; %s", argv[1],
			    access(argv[1], X_OK) ?
				    "see 'ftr --help'" :
				    "to run the one in this directory, put ./ before it");
		return STATUS_NOT_FOUND;
	}
	return live_command.run(argc, argv);
}
