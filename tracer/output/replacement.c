#include "output/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/privacy.h"
#include "base/text.h"
#include "trace/trace.h"

static char *target, *volatile temporary;
static mode_t wanted_mode;

static void forget(void)
{
	char *path = temporary;

	temporary = NULL;
	free(path);
	free(target);
	target = NULL;
}

void replacement_discard(void)
{
	if (temporary)
		unlink(temporary);
	forget();
}

static void discard_and_die(int number)
{
	if (temporary)
		unlink(temporary);
	signal(number, SIG_DFL);
	raise(number);
}

static void discard_at_any_end(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	atexit(replacement_discard);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signal(signals[i], discard_and_die) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

static bool may_replace(const char *path)
{
	/* The file must be writable too, since a rename would pass over a file's protection. */
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return fail("cannot write %s: %m", path);

	bool is_trace = trace_has_magic(fd);

	close(fd);
	return !is_trace ||
	       fail("%s is a trace, so it is not replaced; -o names the output, and -d the trace",
		    path);
}

bool replacement_is_possible(const char *path)
{
	AUTO_FREE char *folder = text_format("%.*s.", (int)(text_basename(path) - path), path);
	struct stat status;

	if (stat(path, &status))
		return (errno == ENOENT && !access(folder, W_OK)) ||
		       fail("cannot write %s: %m", path);
	return !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) || may_replace(path);
}

static mode_t default_mode(void)
{
	const mode_t mask = umask(0);

	umask(mask);
	return DEFFILEMODE & ~mask;
}

static int open_temporary(const char *path, const struct stat *old)
{
	wanted_mode = old ? old->st_mode & ACCESSPERMS : default_mode();
	target = realpath(path, NULL) ?: text_copy(path);

	/* The file is not named after the target, whose name may be as long as a name can be. */
	char *name = text_format("%.*s.ftr-XXXXXX", (int)(text_basename(target) - target), target);

	discard_at_any_end();
	temporary = name;
	return mkostemp(name, O_CLOEXEC);
}

int replacement_open(const char *path)
{
	struct stat status;
	bool exists = !stat(path, &status);
	int fd = -1;

	if (exists && !S_ISREG(status.st_mode))
		fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else if (exists && !may_replace(path))
		return -1;
	else if (exists || errno == ENOENT)
		fd = open_temporary(path, exists ? &status : NULL);
	if (fd < 0) {
		log_message("cannot write %s: %m", path);
		forget();
	}
	return fd;
}

bool replacement_commit(int fd, enum replacement_kind kind)
{
	if (temporary && kind == REPLACEMENT_EXPORT)
		privacy_set_mode(fd, wanted_mode);
	if (close(fd) || (temporary && rename(temporary, target)))
		return false;
	forget();
	return true;
}
