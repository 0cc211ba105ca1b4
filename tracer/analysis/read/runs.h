/* The runs of a selection, as `record --repeat` makes them. */
#pragma once

#include "analysis/read/selection.h"

/* The runs borrow from their selection, and must not outlive it. */
struct runs {
	struct selection all; /* a copy with the threads of these runs, in order of run */
	size_t count; /* of the runs that have a selected call; 1 if none has */
	size_t idle; /* how many more have a selected thread, but no such call */
	size_t *starts; /* the index of each run's first thread, and then the number of threads */
	bool are_threads; /* each thread is taken for a run */
};

/* In place of a run's index. */
#define ALL_RUNS UINT32_MAX

struct run {
	struct selection selection;
	size_t index;
};

/* With filters and several runs, it reads each run as far as its first selected call. */
void runs_init(struct runs *runs, const struct selection *selection);

/*
 * These make one run of everything, for sums; and a run of each thread, in the selection's order.
 */
void runs_init_joined(struct runs *runs, const struct selection *selection);
void runs_init_threads(struct runs *runs, const struct selection *selection);

void runs_deinit(struct runs *runs);

#define AUTO_RUNS CLEANUP(runs_deinit) struct runs

/* A copy of the selection with the threads of one run. It borrows all that it has. */
struct selection runs_select(const struct runs *runs, size_t index);
