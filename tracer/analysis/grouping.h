/* Sets of routines that a profile counts as one, such as all those of an ELF file. */
#pragma once

#include "analysis/names.h"

enum group_by {
	GROUP_BY_FUNCTION, /* each routine stays by itself, so there is no grouping to make */
	GROUP_BY_MODULE,
};

struct group {
	char *path; /* what its routines share; empty if that is not known */
	const char *name; /* not safe to print */
	char *label; /* safe to print; with its folder if another group has the same name */
};

struct grouping {
	VECTOR(struct group) groups; /* by name; 0 is blank, and belongs to routine 0 */
	uint32_t *by_routine;
};

void grouping_init(struct grouping *grouping, const struct names *names, enum group_by by);
void grouping_deinit(struct grouping *grouping);

/* The word for one such group, as in "module". */
const char *group_noun(enum group_by by);
