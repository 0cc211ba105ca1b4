#include "record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "record/signals.h"

#define RUNTIME "libmcount.so"

/* Beside the command in a build tree, or where "make install" puts it. */
static char *find_library(void)
{
	static const char *const places[] = { "", "../lib/ftr/" };
	AUTO_FREE char *directory = realpath("/proc/self/exe", NULL);

	if (!directory) {
		say("cannot find " RUNTIME " without /proc/self/exe: %m");
		return NULL;
	}
	*(char *)text_basename(directory) = '\0';
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		AUTO_FREE char *path = text_format("%s%s" RUNTIME, directory, places[i]);
		char *found = realpath(path, NULL);

		if (found)
			return found;
	}
	say("cannot find " RUNTIME " in %s or %s%s", directory, directory, places[1]);
	return NULL;
}

char *launch_find_runtime(const struct program *program)
{
	AUTO_FREE char *path = find_library();

	if (!path)
		return NULL;
	/* LD_PRELOAD has no quoting. The descriptor stays open for as long as we run. */
	if (strpbrk(path, " :$")) {
		int fd = open(path, O_RDONLY | O_CLOEXEC);

		free(path);
		path = text_format("/proc/%d/fd/%d", getpid(), fd);
	}
	/* libunwind 1.6 crashes on the stubs' unwind rules, so let libgcc do the throwing. */
	return text_format("%s%s", path, program->uses_libunwind ? " " LIBGCC_S_SO : "");
}

static void set_variables(const char *preload, const struct shared_segment *segment)
{
	const char *theirs = getenv("LD_PRELOAD");
	AUTO_FREE char *list = theirs ? text_format("%s:%s", preload, theirs) : text_copy(preload);
	AUTO_FREE char *session =
		text_format("%d:%" PRIu64 ":%s", segment->id, segment->nonce, preload);

	setenv("LD_PRELOAD", list, true);
	setenv(FTR_SESSION_VARIABLE, session, true);
}

pid_t launch(const char *path, char *const *command, const char *preload,
	     const struct shared_segment *segment)
{
	int report[2], error = 0;

	if (pipe2(report, O_CLOEXEC))
		return -1;

	pid_t pid = fork();

	if (!pid) {
		if (preload)
			set_variables(preload, segment);
		signals_restore();
		/* Like a shell, this runs a script that has no "#!" line. */
		execvp(path, command);
		error = errno;
		_exit(write(report[1], &error, sizeof(error)) < 0);
	}
	error = pid < 0 ? errno : 0;
	close(report[1]);
	if (pid > 0 && read(report[0], &error, sizeof(error)) > 0)
		waitpid(pid, NULL, 0);
	close(report[0]);
	errno = error;
	return error ? -1 : pid;
}
