/* Starts the program with the runtime preloaded, and with all else as the recorder found it. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "record/core/segment.h"
#include "record/launch/pinning.h"
#include "symbols/program/program.h"

#define SMALL_RUNTIME_FOLDER "small/"

/* The name of the runtime that fits the process's limits, or with 0 our own. */
const char *launch_runtime_for(pid_t pid);

/* The path of one of ftr's libraries, which the caller frees; or NULL, of which the first tells. */
char *launch_find_library(const char *name);
char *launch_look_for_library(const char *name);

/* What to put in LD_PRELOAD for the program, which the caller frees; or NULL. */
char *launch_find_runtime(const struct program *program, bool with_python);

struct launch {
	const char *path;
	char *const *command;
	const char *preload; /* with none, the program is given no variables */
	const struct pinning *pinning;
	bool fixes_addresses;
	bool waits, samples, syscalls; /* what the kernel is to record in the next run */
	struct rlimit files; /* as the recorder found it */
};

/* The program's process, before its exec. */
struct held_child {
	pid_t pid;
	int socket;
};

/* Holding forks the child, and releasing lets it exec. Each returns false with errno set. */
bool launch_hold(struct held_child *child, const struct launch *launch,
		 const struct shared_segment *segment);
bool launch_release(const struct held_child *child);
/* For a child that ptrace holds: lets it go ahead to its exec, before it is released. */
void launch_start(const struct held_child *child);

/* Ends a child that was held and not released, and so has run nothing. */
void launch_abandon(const struct held_child *child);
