/* The open calls at recent forks, kept for children that have yet to make a traced call. */
#pragma once

#include "record/pipeline/interleaver.h"

#define MAX_FORKS 4096

struct fork_point {
	uint32_t token;
	struct shadow stack; /* only its frames, saved arguments, segments and time */
	synthetic_stack synthetic;
};

/* Copies the open calls into a point that is all zero, or has been through deinit. */
void fork_point_set(struct fork_point *point, const struct interleaver *calls);
void fork_point_deinit(struct fork_point *point);

/* All zero is empty. */
struct forks {
	struct fork_point *points; /* by token, modulo MAX_FORKS */
	size_t frames;
};

void forks_deinit(struct forks *forks);
void forks_add(struct forks *forks, uint32_t token, const struct interleaver *calls);

/* NULL if it has not been added yet, or has been dropped to make room. */
const struct fork_point *forks_find(const struct forks *forks, uint32_t token);
