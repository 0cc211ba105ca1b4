/* The rows of a tree whose nodes open and close. No recursion is used. */
#pragma once

#include "analysis/profile/outline.h"

struct fold_row {
	uint32_t node;
	/* An only child is not indented, so that a long chain does not drift off the screen. */
	uint32_t indent;
	uint32_t outer; /* the nearest row above with siblings, of those that it is under */
	bool has_siblings, is_last;
};

struct folds {
	const struct tree *tree;
	uint32_t top; /* the node of the first row */
	enum tree_order order;
	uint32_t *children; /* all nodes but the root, by parent and then in order */
	uint32_t *first_child; /* by node, with one more at the end: a place in children */
	uint32_t *places; /* by node: its own place in children */
	bool *is_open; /* by node */
	VECTOR(struct fold_row) rows; /* as of the last folds_show */
};

void folds_init(struct folds *folds, const struct tree *tree, uint32_t top, enum tree_order order);
void folds_deinit(struct folds *folds);
void folds_sort(struct folds *folds, enum tree_order order);

static inline size_t folds_children(const struct folds *folds, uint32_t node)
{
	return folds->first_child[node + 1] - folds->first_child[node];
}

static inline uint32_t folds_child(const struct folds *folds, uint32_t node, size_t index)
{
	return folds->children[folds->first_child[node] + index];
}

/* These two give the node itself if there is none. */
uint32_t folds_hottest_child(const struct folds *folds, uint32_t node);
uint32_t folds_sibling(const struct folds *folds, uint32_t node, bool backwards);

/* The next node in the order of display, hidden or not; it goes round the end. */
uint32_t folds_step(const struct folds *folds, uint32_t node, bool backwards);

/* Opens or closes the node and all under it. */
void folds_set_all(struct folds *folds, uint32_t node, bool open);

/* Opens the costliest nodes for as long as they fit in that many rows. */
void folds_fill(struct folds *folds, size_t rows);

/* Opens the node's ancestors, makes the rows anew, and returns its row. */
size_t folds_show(struct folds *folds, uint32_t node);
