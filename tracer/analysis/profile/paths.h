/*
 * The tree that `graph`, the flame graphs and the stack exports show: the calling-context tree
 * itself, or one that is derived from it. With several runs, every figure is the median of the
 * runs.
 */
#pragma once

#include "analysis/profile/medians.h"
#include "analysis/profile/profile.h"

struct paths_request {
	const bool *roots; /* by function, to get the tree under or above these; or NULL */
	const bool *base; /* by function, those whose time is 100%; or NULL for all the time */
	bool with_waits, with_faults;
	bool with_errors; /* which takes a second reading */
	bool merges_recursion;
	bool reverses;
	/* How much of a reversed tree is needed. Both may be 0. */
	size_t max_nodes;
	double least_share;
};

/* An outermost call path of a root, which is a node of the whole tree. */
struct origin {
	uint32_t node;
	uint64_t calls, total;
};

struct paths {
	struct tree *shown; /* the whole or the derived one */
	const struct tree *whole; /* its figures mean nothing unless it is shown */
	VECTOR(struct origin) origins; /* the costliest first */
	node_list unexplored; /* shown nodes of a reversed tree whose callers were not needed */
	uint64_t base_time;
	bool has_base; /* one of the base functions was called */
	struct metrics of_whole; /* row 0 has the figures of the whole tree's root */
	struct runs runs;

	struct profile *profile;
	struct tree derived;
	uint8_t *hub_ranks; /* by function, if recursion is merged */
};

/* The struct must not move afterwards. Needs deinit even if it fails. */
bool paths_init(struct paths *paths, const struct selection *selection,
		const struct paths_request *request);

/*
 * Derives paths from the tree that the other shows. Nothing is read, so there is no new depth and
 * there are no new medians. The request may only merge recursion or reverse.
 */
bool paths_init_from(struct paths *paths, const struct paths *other,
		     const struct paths_request *request);

void paths_deinit(struct paths *paths);

#define AUTO_PATHS CLEANUP(paths_deinit) struct paths

/* The least cut that folds all the unexplored nodes. */
uint64_t paths_least_cut(const struct paths *paths);
