/* Finds a program as the shell would, and tells whether the runtime can be preloaded in it. */
#pragma once

#include <stdbool.h>

enum program_kind {
	PROGRAM_UNKNOWN,
	PROGRAM_DYNAMIC,
	PROGRAM_SCRIPT,
	PROGRAM_STATIC,
	PROGRAM_WITH_RUNTIME, /* static, but found by its symbols to hold libmcount.a */
	PROGRAM_PRIVILEGED, /* setuid, setgid or with file capabilities */
	PROGRAM_32_BIT,
	PROGRAM_OTHER_CPU,
	PROGRAM_OTHER_LIBC,
};

struct program {
	enum program_kind kind;
	bool uses_libunwind;
};

/* The path of an executable file, which the caller frees; or NULL with errno set. */
char *program_find(const char *name);

/* Whether running the program would raise the process's privileges. */
bool program_is_privileged(const char *path);

struct program program_inspect(const char *path);

/* Whether it is a script, or a dynamic program that imports no hook. */
bool program_is_bare(const char *path);

/* Why such a program cannot be traced, and what to do, as a phrase to follow its name; or NULL. */
const char *program_obstacle(enum program_kind kind);
