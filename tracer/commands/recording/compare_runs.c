#include "commands/recording/compare_runs.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/temporary.h"
#include "base/text.h"
#include "commands/commands.h"
#include "view/heading.h"

#define DEFAULT_ROUNDS 10
/* Each look is one more chance of a wrong verdict, so the rounds double between looks. */
#define MAX_ROUNDS 80

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
static struct sigaction inherited[COUNT_OF(fatal_signals)], inherited_for_children;
static volatile sig_atomic_t caught, recorder;

static void pass_on(int number)
{
	int error = errno;

	caught = number;
	if (recorder > 0)
		kill(recorder, number);
	errno = error;
}

static void catch_signals(void)
{
	const struct sigaction action = { .sa_handler = pass_on, .sa_flags = SA_RESTART };

	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		if (!sigaction(fatal_signals[i], NULL, &inherited[i]) &&
		    inherited[i].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	/* If it were ignored, there would be no status to wait for. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited_for_children);
}

static void restore_signals(void)
{
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &inherited[i], NULL);
	sigaction(SIGCHLD, &inherited_for_children, NULL);
	if (caught)
		raise(caught);
}

/* Our standard output is for the comparison alone, and no run may use up another's input. */
static bool redirect(bool shows_output, int messages)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	int sink = shows_output ? STDERR_FILENO : nothing;

	stderr = must(fdopen(messages, "w"));
	setvbuf(stderr, NULL, _IONBF, 0);
	return (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
		dup2(sink, STDOUT_FILENO) >= 0 && dup2(sink, STDERR_FILENO) >= 0) ||
	       fail("cannot redirect the program's output: %m");
}

static bool record_in_child(const struct contest *contest, char **command, const char *path)
{
	AUTO_FREE char *text = text_command(command);
	struct record_result result;

	contest->recording->command = command;
	contest->recording->path = path;
	if (!record_program(contest->recording, &result))
		return false;
	if (result.end.ending != ENDING_EXIT || result.end.status) {
		AUTO_FREE char *ending = ending_text(result.end.ending, result.end.status);

		return fail("a run of %s failed: %s%s", text, ending,
			    contest->shows_output ? "" : "; --show-output shows what it printed");
	}
	return !result.status &&
	       (result.calls || result.samples || fail("%s made no calls to compare", text));
}

static void copy_to_stderr(int fd)
{
	char bytes[BUFSIZ];
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, bytes, sizeof(bytes), at)) > 0; at += size)
		fwrite(bytes, 1, (size_t)size, stderr);
}

/* The recorder's warnings are in the trace too, so they are shown here only after a failure. */
static bool record_one(const struct contest *contest, char **command, const char *path)
{
	int messages = memfd_create("messages", MFD_CLOEXEC), status = 0;
	pid_t pid = messages < 0 ? -1 : fork();

	if (!pid) {
		restore_signals();
		_exit(!redirect(contest->shows_output, messages) ||
		      !record_in_child(contest, command, path));
	}
	recorder = pid;

	bool ran = (pid > 0 && waitpid(pid, &status, 0) == pid) ||
		   fail("cannot start a recording: %m");

	recorder = 0;
	if (status && !caught)
		copy_to_stderr(messages);
	if (WIFSIGNALED(status) && !caught)
		log_message("the recorder was killed by signal %d", WTERMSIG(status));
	if (messages >= 0)
		close(messages);
	return ran && !status && !caught;
}

static bool add_trace(struct series *series, const char *path,
		      const struct selection_request *reading)
{
	struct selection_options options = { .request = *reading };
	AUTO_SELECTION selection = { 0 };

	return open_selection(&selection, path, &options) && series_add(series, &selection);
}

/* A run that is to no account passes its steps on, so that both sides have those of either. */
static bool warm_up(const struct contest *contest, char **command, const char *path)
{
	if (!record_one(contest, command, path))
		return false;
	if (contest->recording->max_overhead <= 0)
		return true;

	AUTO_CLOSE struct trace *trace = trace_open(path);

	if (trace)
		record_request_take_steps(contest->recording, trace);
	return trace;
}

/* After so many rounds, which were all that was planned. */
static bool needs_more(const struct contest *contest, struct series series[2], uint32_t rounds)
{
	CLEANUP(diff_deinit) struct diff diff = { 0 };

	if (contest->count || rounds >= MAX_ROUNDS || !diff_has_limits(&contest->request->limits))
		return false;
	diff_init(&diff, &series[0], &series[1], contest->request);
	return diff_is_inconclusive(&diff);
}

static bool alternate_runs_in(const char *directory, const struct contest *contest,
			      struct series series[2])
{
	AUTO_FREE char *old_path = text_format("%s/old", directory);
	AUTO_FREE char *new_path = text_format("%s/new", directory);
	const char *paths[] = { old_path, new_path };
	const uint32_t warmups = contest->warmups ?: contest->recording->max_overhead > 0;

	for (uint32_t pair = 0, rounds = contest->count ?: DEFAULT_ROUNDS; pair < warmups + rounds;
	     pair++) {
		contest->recording->steps_are_settled = pair >= warmups;
		/* Each goes first in every other pair, in case going second is an advantage. */
		for (uint32_t i = pair; i < pair + 2; i++)
			if (!(pair < warmups ? warm_up : record_one)(
				    contest, contest->commands[i % 2], paths[i % 2]))
				return false;
		for (int side = 0; side < 2; side++) {
			if (pair >= warmups &&
			    !add_trace(&series[side], paths[side], contest->reading))
				return false;
			unlink(paths[side]);
		}
		if (caught)
			return false;
		if (pair + 1 == warmups + rounds && needs_more(contest, series, rounds))
			rounds *= 2;
	}
	return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

bool alternate_runs(const struct contest *contest, struct series series[2])
{
	AUTO_FREE char *directory = temporary_template("compare");
	bool done = false;

	log_drop_repeats();
	catch_signals();
	if (mkdtemp(directory)) {
		done = alternate_runs_in(directory, contest, series);
		nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
	} else {
		log_message("cannot create %s: %m", directory);
	}
	restore_signals();
	return done;
}
