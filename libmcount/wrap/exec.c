/* The exec family. libc's versions call each other directly, so each needs a wrapper. */
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "session/process.h"
#include "session/session.h"
#include "wrap/environment.h"
#include "wrap/next.h"

/* The recorder warns of a program that is announced here and never attaches. */
static struct environment before_exec(const char *program, struct target target, char *const envp[])
{
	process_check_for_fork();
	process_notify_text(FTR_NOTICE_EXEC, 0, program);
	return environment_extend(envp, target);
}

static int after_exec(struct environment environment, int result)
{
	environment_release(environment);
	process_notify(&(struct notice){ .kind = FTR_NOTICE_EXEC_FAILED });
	return result;
}

static int run_path(const char *path, char *const argv[], char *const envp[])
{
	struct environment environment = before_exec(path, (struct target){ .file = path }, envp);

	return after_exec(environment, NEXT(execve)(path, argv, environment.entries));
}

static int run_search(const char *file, char *const argv[], char *const envp[])
{
	struct environment environment =
		before_exec(file, (struct target){ .file = file, .search = true }, envp);

	return after_exec(environment, NEXT(execvpe)(file, argv, environment.entries));
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	return run_path(path, argv, envp);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return run_search(file, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
	return run_path(path, argv, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
	return run_search(file, argv, environ);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
	struct environment environment = before_exec(argv[0], (struct target){ 0 }, envp);

	return after_exec(environment, NEXT(fexecve)(fd, argv, environment.entries));
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
	struct target target = { .file = fd == AT_FDCWD ? path : NULL };
	struct environment environment = before_exec(path, target, envp);

	return after_exec(environment, NEXT(execveat)(fd, path, argv, environment.entries, flags));
}

OWN_NAME(execve);
OWN_NAME(execveat);

static int run_list(__typeof__(run_path) *run, const char *file, const char *first, va_list list,
		    bool has_environment)
{
	size_t count = 1;
	va_list counting;

	va_copy(counting, list);
	for (const char *word = first; word; word = va_arg(counting, const char *))
		count++;
	va_end(counting);

	char *argv[count];

	argv[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		argv[i] = va_arg(list, char *);
	return run(file, argv, has_environment ? va_arg(list, char **) : environ);
}

#define LIST_WRAPPER(name, run, has_environment)                                \
	EXPORT int name(const char *file, const char *first, ...)               \
	{                                                                       \
		va_list list;                                                   \
                                                                                \
		va_start(list, first);                                          \
		int result = run_list(run, file, first, list, has_environment); \
		va_end(list);                                                   \
		return result;                                                  \
	}

LIST_WRAPPER(execl, run_path, false)
LIST_WRAPPER(execle, run_path, true)
LIST_WRAPPER(execlp, run_search, false)
