/* Sets of functions that a profile counts as one, such as all those of an ELF file. */
#pragma once

#include "analysis/read/names.h"

enum group_by {
	GROUP_BY_FUNCTION, /* each function stays by itself */
	GROUP_BY_MODULE,
	GROUP_BY_FILE,
	GROUP_BY_DIRECTORY,
	GROUP_BY_THREAD, /* threads and processes need no grouping: see tasks.h */
	GROUP_BY_PROCESS,
	GROUP_BY_VALUE, /* splits functions instead of joining them: see value_rows.h */
	GROUP_BY_LINE, /* the lines of samples: see lines.h */
	GROUP_BY_COROUTINE, /* functions, with whole calls: see whole_calls.h */
	GROUP_BY_IMPORT, /* functions, of a selection that has FRAMES_IMPORT */
};

/* Whether such rows need a struct grouping. */
static inline bool joins_functions(enum group_by by)
{
	return by == GROUP_BY_MODULE || by == GROUP_BY_FILE || by == GROUP_BY_DIRECTORY;
}

static inline bool is_by_task(enum group_by by)
{
	return by == GROUP_BY_THREAD || by == GROUP_BY_PROCESS;
}

struct group {
	char *path; /* what its functions share; empty if that is not known */
	const char *name; /* not safe to print */
	char *label; /* safe to print; with its folder if another group has the same name */
};

struct grouping {
	VECTOR(struct group) groups; /* by name; 0 is blank, and belongs to function 0 */
	uint32_t *by_function;
};

void grouping_init(struct grouping *grouping, const struct names *names, enum group_by by);
void grouping_deinit(struct grouping *grouping);

/* The word for one such group, as in "module". */
const char *group_noun(enum group_by by);
const char *group_plural(enum group_by by);
