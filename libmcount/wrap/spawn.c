/* posix_spawn and its relatives, which make their exec without the wrappers in exec.c. */
#include <errno.h>
#include <spawn.h>

#include "session/process.h"
#include "session/session.h"
#include "wrap/environment.h"
#include "wrap/next.h"

#if !__GLIBC_PREREQ(2, 39)
__typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;
#endif

/* How the child is named to the caller: by its pid, or by a descriptor. */
enum handle_kind {
	HANDLE_PID,
	HANDLE_PIDFD,
};

static pid_t pid_of(int handle, enum handle_kind kind)
{
	const int saved_errno = errno;
	const pid_t pid = kind == HANDLE_PID ? handle : pidfd_getpid(handle);

	errno = saved_errno;
	return pid;
}

static int spawn(__typeof__(posix_spawn) *real, int *handle, enum handle_kind kind,
		 struct target target, const posix_spawn_file_actions_t *actions,
		 const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
	if (!real)
		return ENOSYS;

	struct environment environment = environment_extend(envp, target);
	int unwanted, *child = handle ?: &unwanted;
	int error = real(child, target.file, actions, attributes, argv, environment.entries);
	pid_t pid = error ? 0 : pid_of(*child, kind);

	environment_release(environment);
	if (pid > 0)
		process_notify_text(FTR_NOTICE_SPAWNED, pid, target.file);
	return error;
}

#define SPAWN_WRAPPER(name, kind, searches)                                                        \
	EXPORT int name(int *handle, const char *file, const posix_spawn_file_actions_t *actions,  \
			const posix_spawnattr_t *attributes, char *const argv[],                   \
			char *const envp[])                                                        \
	{                                                                                          \
		return spawn(NEXT(name), handle, kind, (struct target){ file, searches }, actions, \
			     attributes, argv, envp);                                              \
	}

SPAWN_WRAPPER(posix_spawn, HANDLE_PID, false)
SPAWN_WRAPPER(posix_spawnp, HANDLE_PID, true)
SPAWN_WRAPPER(pidfd_spawn, HANDLE_PIDFD, false)
SPAWN_WRAPPER(pidfd_spawnp, HANDLE_PIDFD, true)

/*
 * A program that looks for these must not find them where libc lacks them. So a runtime that is
 * built for an older libc gives them only to programs that ask for a newer libc's version.
 */
#if !__GLIBC_PREREQ(2, 39)
__asm__(".symver pidfd_spawn, pidfd_spawn@GLIBC_2.39, remove");
__asm__(".symver pidfd_spawnp, pidfd_spawnp@GLIBC_2.39, remove");
#endif
