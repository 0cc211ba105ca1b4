/*
 * The call tree with all that is known of each path. With several runs, every figure is the median
 * of the runs, and a path that a run lacks counts as 0 there.
 */
#pragma once

#include "analysis/profile/attribution.h"
#include "analysis/profile/reversed_tree.h"
#include "analysis/statistics/statistics.h"

enum figure {
	FIGURE_CALLS,
	FIGURE_TOTAL,
	FIGURE_SELF,
	FIGURE_ON_CPU, /* these three divide the total, if the selection is with_waits */
	FIGURE_BLOCKED,
	FIGURE_PREEMPTED,
	FIGURE_RECURSIVE_CALLS, /* if recursion is merged */
	FIGURE_TOTAL_FAULTS, /* these two if they were asked for */
	FIGURE_SELF_FAULTS,
	FIGURES
};

struct path_figures {
	struct typical of[FIGURES];
};

/* How far a compensated time moves within the calibration's error. */
struct path_error {
	uint64_t total, self;
};

struct paths_request {
	const bool *roots; /* by function, to get the tree under or above these; or NULL */
	const bool *base; /* likewise: the time in these is 100%; otherwise, all the time */
	bool with_samples; /* see tree_samples.h */
	bool with_faults; /* a reversed tree has none */
	bool merges_recursion;
	bool reverses;
	/* How much of a reversed tree is needed. Both may be 0. */
	size_t most_nodes;
	double least_share;
};

struct paths {
	struct tree whole, derived;
	struct tree *shown; /* one of those */
	struct shares shares; /* of the whole tree, from all runs */
	uint8_t *hub_ranks; /* by function, if recursion is merged */
	node_list unexplored; /* shown nodes of a reversed tree whose callers were not needed */
	node_list origins; /* where the roots are in the whole tree */
	uint64_t base_time;
	bool has_base; /* it was called */
	size_t runs;
	uint64_t total_spread; /* of the whole tree's time */
	struct path_figures *figures; /* by shown node; NULL with one run */
	struct path_error *errors; /* likewise; NULL unless times are compensated */
};

/* It must not move. Needs deinit even if it fails. */
bool paths_init(struct paths *paths, const struct selection *selection,
		const struct paths_request *request);
void paths_deinit(struct paths *paths);

/* Of a shown node. */
struct typical paths_figure(const struct paths *paths, uint32_t node, enum figure figure);

/* The least cut that folds all the unexplored nodes. */
uint64_t paths_least_cut(const struct paths *paths);

static inline bool is_within_error(uint64_t time, uint64_t error)
{
	return error && time <= error;
}
