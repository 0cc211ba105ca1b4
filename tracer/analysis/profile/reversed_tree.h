/*
 * A call tree turned over: the root's children are callees, and under each are its callers. Every
 * node has the calls and the times of its topmost function that came by that path.
 *
 * The whole of it is as large as all paths end to end, so it is explored from the costliest node
 * down, only as far as it is needed.
 */
#pragma once

#include "analysis/profile/tree.h"

struct reversal {
	/*
	 * By function: the topmost ones. Each instant within them belongs to the innermost such
	 * call. NULL wants all, so that every total is self time.
	 */
	const bool *wanted;
	const uint8_t *hub_ranks; /* if not NULL, paths are those of the merged tree */
	uint32_t depth;
	size_t max_nodes; /* to explore; 0 for any number */
	uint64_t least_total; /* a node with a smaller total is not explored */
	const struct tree *shape; /* if not NULL, explore what was explored there instead */
};

/*
 * Appends the nodes that lack their callers to unexplored. Without max_nodes, it fails if the tree
 * is out of all proportion to the whole. Needs deinit either way.
 */
bool tree_init_reversed(struct tree *tree, const struct tree *whole,
			const struct reversal *reversal, node_list *unexplored);
