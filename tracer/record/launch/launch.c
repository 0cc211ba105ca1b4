#include "record/launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/text.h"
#include "record/launch/signals.h"
#include "trace/records.h"

#define INSTALLED_FOLDER "../lib/ftr/"

/* Beside the command in a build tree, or where "make install" puts it. */
static char *find_library(const char *name, bool is_quiet)
{
	static const char *const places[] = { "", INSTALLED_FOLDER };
	AUTO_FREE char *directory = realpath("/proc/self/exe", NULL);

	if (!directory) {
		log_message("cannot find %s without /proc/self/exe: %m", name);
		return NULL;
	}
	*(char *)text_basename(directory) = '\0';
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		AUTO_FREE char *path = text_format("%s%s%s", directory, places[i], name);
		char *found = realpath(path, NULL);

		if (found)
			return found;
	}
	if (!is_quiet)
		log_message("cannot find %s in %s or %s" INSTALLED_FOLDER, name, directory,
			    directory);
	return NULL;
}

char *launch_find_library(const char *name)
{
	return find_library(name, false);
}

char *launch_look_for_library(const char *name)
{
	return find_library(name, true);
}

static char *find_preloadable(const char *name)
{
	AUTO_FREE char *path = launch_find_library(name);

	if (!path)
		return NULL;
	/* LD_PRELOAD has no quoting. The descriptor stays open for as long as we run. */
	if (strpbrk(path, " :$"))
		return text_format("/proc/%d/fd/%d", getpid(), open(path, O_RDONLY | O_CLOEXEC));
	return text_copy(path);
}

/* The usual runtime would take more than a tenth of a lower limit on address space. */
const char *launch_runtime_for(pid_t pid)
{
	return proc_address_limit(pid) < 1 << 30 ? SMALL_RUNTIME_FOLDER RUNTIME : RUNTIME;
}

char *launch_find_runtime(const struct program *program, bool with_python)
{
	AUTO_FREE char *runtime = find_preloadable(launch_runtime_for(0));
	AUTO_FREE char *python = runtime && with_python ? find_preloadable(PYTHON_RUNTIME) : NULL;

	if (!runtime || (with_python && !python))
		return NULL;
	/* libunwind 1.6 crashes on the stubs' unwind rules, so let libgcc do the throwing. */
	return text_format("%s%s%s%s", runtime, python ? " " : "", python ?: "",
			   program->uses_libunwind ? " " LIBGCC_S_SO : "");
}

/* As ftr was started with it. Each run gets this, whatever ftr has done to its own since. */
static char **first_environment;

__attribute__((constructor)) static void keep_environment(void)
{
	first_environment = words_copy(environ);
}

static void set_variables(const char *preload, const struct shared_segment *segment)
{
	const char *theirs = getenv("LD_PRELOAD");
	AUTO_FREE char *list = theirs ? text_format("%s:%s", preload, theirs) : text_copy(preload);
	AUTO_FREE char *session =
		text_format("%d:%" PRIu64 ":%s", segment->id, segment->nonce, preload);
	const char *options = getenv(FTR_ASAN_VARIABLE);
	AUTO_FREE char *more_options =
		text_format("%s%s" FTR_ASAN_OPTION, options ?: "", options ? ":" : "");

	setenv("LD_PRELOAD", list, true);
	setenv(FTR_ASAN_VARIABLE, more_options, true);
	setenv(FTR_SESSION_VARIABLE, session, true);
}

static _Noreturn void become_program(const struct launch *launch,
				     const struct shared_segment *segment, int socket)
{
	char go;

	environ = first_environment;
	if (launch->preload)
		set_variables(launch->preload, segment);
	setrlimit(RLIMIT_NOFILE, &launch->files);
	if (read(socket, &go, 1) == 1 && pinning_apply(launch->pinning)) {
		if (launch->fixes_addresses &&
		    personality((unsigned)personality(~0U) | ADDR_NO_RANDOMIZE) < 0)
			warning("addresses stay random: %m; a container's seccomp filter may forbid that");
		signals_restore();
		/* Like a shell, this runs a script that has no "#!" line. */
		execvp(launch->path, launch->command);
	}

	int error = errno;

	_exit(write(socket, &error, sizeof(error)) < 0);
}

bool launch_hold(struct held_child *child, const struct launch *launch,
		 const struct shared_segment *segment)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return false;
	*child = (struct held_child){ fork(), sockets[0] };
	if (!child->pid) {
		close(sockets[0]);
		become_program(launch, segment, sockets[1]);
	}
	close(sockets[1]);
	if (child->pid < 0)
		close(sockets[0]);
	return child->pid > 0;
}

void launch_abandon(const struct held_child *child)
{
	close(child->socket);
	waitpid(child->pid, NULL, 0);
}

void launch_start(const struct held_child *child)
{
	send(child->socket, "", 1, MSG_NOSIGNAL);
}

bool launch_release(const struct held_child *child)
{
	int error = 0;

	launch_start(child);
	if (read(child->socket, &error, sizeof(error)) > 0)
		waitpid(child->pid, NULL, 0);
	close(child->socket);
	errno = error;
	return !error;
}
