/* A look at the program that is about to be started. Safe after vfork. */
#pragma once

#include <stdbool.h>

/* All zero if the program is not known. */
struct target {
	const char *file;
	bool search; /* in PATH, unless the file has a slash */
};

/* Another machine's loader would complain of the runtime, and another libc's would give up. */
bool target_is_foreign(struct target target);
