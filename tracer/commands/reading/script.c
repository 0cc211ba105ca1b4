#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embed.h"
#include "commands/reading/reading.h"
#include "export/script_events.h"

#define PYTHON "python3"

EMBED(script_runner, "tracer/commands/reading/script_runner.py");

static const struct option_spec specs[] = {
	{ "script", 'S', "FILE", "the Python script to run", .set = set_text },
	{ 0 },
};

/* Returns the runner's pid, or 0. It inherits the descriptor. */
static pid_t start_runner(const char *script, char **operands, int socket)
{
	AUTO_FREE char *number = text_format("%d", socket);
	AUTO_FREE VECTOR(const char *) words = { 0 };
	const char *first[] = { PYTHON, "-c", script_runner, number, script };
	pid_t pid = 0;

	vector_append(&words, first, COUNT_OF(first));
	do
		vector_push(&words, *operands);
	while (*operands++);
	fcntl(socket, F_SETFD, 0);
	errno = posix_spawnp(&pid, PYTHON, NULL, NULL, (char **)words.items, environ);
	if (errno)
		log_message("cannot run " PYTHON ", which scripts need: %m");
	close(socket);
	return errno ? 0 : pid;
}

static int run(int argc, char **argv)
{
	AUTO_READING reading = { 0 };
	const char *script = NULL;
	const struct option_group groups[] = { { specs, &script }, { 0 } };
	int ends[2], status = 0;

	reading_parse(&reading, &script_command, groups, OPERANDS_ANY, argc, argv);
	if (!script || text_ends_with(script, ".lua")) {
		log_message("script needs a Python script, as in 'ftr script -S count.py'");
		exit(STATUS_USAGE);
	}
	if (access(script, R_OK))
		return !fail("cannot read %s: %m", script);
	if (!reading_open(&reading) || (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) &&
					!fail("cannot make a socket: %m")))
		return EXIT_FAILURE;

	const pid_t runner = start_runner(script, argv + 1, ends[0]);

	if (runner)
		send_script_events(&reading.selection, ends[1]);
	close(ends[1]);
	if (!runner || waitpid(runner, &status, 0) != runner)
		return EXIT_FAILURE;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

const struct command script_command = {
	.name = "script",
	.operands = "-S FILE [ARGS]",
	.summary = "Run a Python script on each call, as uftrace does",
	.examples = "  ftr script -S count.py\n"
		    "  ftr script -S slow.py -F handle_request -- 20\n",
	.run = run,
	.common = "script data filter",
	.needs = CAP_TIMELINE,
};
