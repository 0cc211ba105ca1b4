/* A call tree's nodes in the order of display, with cheap branches folded. No recursion is used. */
#pragma once

#include "analysis/profile/tree.h"

enum tree_order {
	ORDER_FIRST_CALL,
	ORDER_TOTAL,
	ORDER_SELF,
	ORDER_CALLS,
	ORDER_TOTAL_FAULTS, /* these two need tree.faults */
	ORDER_SELF_FAULTS,
	ORDER_NAME,
	ORDER_UNCHOSEN, /* for options; no outline takes it */
};

struct outline_line {
	uint32_t node; /* for a fold, one of the siblings */
	uint32_t depth; /* 0 for the root */
	uint32_t folded; /* how many siblings the line stands for; 0 for an ordinary node */
	bool is_first,
		is_last; /* among its siblings; a fold that comes before them does not count */
	uint64_t calls, total, self;
};

struct outline {
	const struct tree *tree;
	uint64_t cut;
	uint32_t *first_child; /* offsets in children, with one more at the end */
	uint32_t *children;
	VECTOR(struct outline_line) pending;
	size_t nodes_given;
};

/* Nodes whose total is below cut are folded, with all that is under them. */
void outline_init(struct outline *outline, const struct tree *tree, enum tree_order order,
		  uint64_t cut);
void outline_deinit(struct outline *outline);

/* Parents come before their children. A fold comes after its siblings, unless there is just one.
 * False at the end. */
bool outline_next(struct outline *outline, struct outline_line *line);
