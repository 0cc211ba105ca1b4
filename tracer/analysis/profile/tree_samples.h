/* Gives a call tree leaves for the code without hooks that samples found within its self times. */
#pragma once

#include "analysis/profile/attribution.h"
#include "analysis/profile/tree.h"

/* Adds the selection's samples of time to the shares, with nodes as owners and functions as parts.
 */
void tree_gather_samples(struct shares *shares, const struct tree *tree,
			 const struct selection *selection);

/* The same for any counter. At the deepest level that is shown, each part is its owner's function.
 */
void tree_gather_counter(struct shares *shares, const struct tree *tree,
			 const struct selection *selection, uint32_t counter);

/*
 * Moves self time into the leaves; samples outside any call add to the root's total. The shares
 * were gathered on the model, which may be the tree itself, over so many times the tree's runs.
 */
void tree_add_samples(struct tree *tree, struct shares *shares, const struct tree *model,
		      size_t runs);
