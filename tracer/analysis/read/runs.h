/* The runs of a selection, as `record --repeat` makes them. */
#pragma once

#include "analysis/read/selection.h"

struct runs {
	size_t count; /* of those that have a selected call; 1 if none has */
	size_t idle; /* how many more have a selected thread, but no such call */
	uint64_t *numbers; /* in the trace's table, ascending */
	uint32_t *threads; /* the selection's, by run */
	size_t *starts; /* of each run among them, and then their count */
};

/* With filters and several runs, it reads each run as far as its first selected call. */
void runs_init(struct runs *runs, const struct selection *selection);
void runs_deinit(struct runs *runs);

#define AUTO_RUNS CLEANUP(runs_deinit) struct runs

/*
 * A copy of the selection, or of any copy of it, with the threads of one run alone. It borrows all
 * that it has, so it needs no deinit, and is valid as long as both arguments are.
 */
struct selection selection_of_run(const struct selection *whole, const struct runs *runs,
				  size_t index);
