/* Inspects a program that is about to be started. Safe after vfork. */
#pragma once

#include <stdbool.h>

/* All zero if the program is not known. */
struct target {
	const char *file;
	bool search; /* look in PATH, unless the file has a slash */
};

/*
 * Whether the program is for another machine, whose loader would complain of the runtime, or for
 * another libc, whose loader would give up.
 */
bool target_is_foreign(struct target target);
