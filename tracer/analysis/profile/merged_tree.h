/*
 * A call tree without its cycles. A call of a function that is already on the path counts in that
 * node, and its callees go under that node, so a > b > a > c becomes a > b and a > c. Every call
 * and all self time is kept, and a total is its node's self time plus its children's totals.
 *
 * That alone would scatter an interpreter's work among whichever helpers happen to come before its
 * loop. So functions with many callees are hubs, and what runs within a hub stays under it: only a
 * call of a hub of at least its rank merges past it.
 */
#pragma once

#include "analysis/profile/tree.h"

/* By function: 0 for most, and one more for each doubling of callees. The caller frees them. */
uint8_t *rank_hubs(const struct tree *tree, size_t functions);

/*
 * Time below the depth counts as self time. Returns the images of the whole tree's nodes, which the
 * caller frees.
 */
uint32_t *tree_init_merged(struct tree *tree, const struct tree *whole, const uint8_t *ranks,
			   uint32_t depth);
