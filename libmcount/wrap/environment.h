/*
 * The runtime's environment variables are hidden from this program, and put back for the programs
 * that it starts.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "wrap/target.h"

struct environment {
	char *const *entries;
	size_t size; /* of the allocation at entries; 0 if the entries are the caller's own */
};

/*
 * The environment to start a program with: a copy with those variables, or the original if the
 * program could not load the runtime. Safe after vfork.
 */
struct environment environment_extend(char *const *entries, struct target target);
void environment_release(struct environment environment);

/* Whether environment_extend would add the variables. */
bool environment_can_follow(char *const *entries, struct target target);

/* The value of the LD_PRELOAD that the loader would use, or NULL. */
const char *environment_preload(char *const *entries);
