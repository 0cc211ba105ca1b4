/* Keeps the program to chosen CPUs, and the recorder off them. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* All zero pins nothing. */
struct pinning {
	const char *text; /* as it was given */
	cpu_set_t cpus;
};

/* Reads a list such as "0,2-3", and fails unless this process may run on each. Keeps the text. */
bool pinning_parse(struct pinning *pinning, const char *text);

/* Moves the caller to those of its CPUs that are not the program's, if there are any. */
void pinning_keep_off(const struct pinning *pinning);

/* In the program's process. False with errno set. */
bool pinning_apply(const struct pinning *pinning);
