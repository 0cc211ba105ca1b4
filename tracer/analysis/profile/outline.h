/* A call tree's nodes in the order of display, with cheap branches folded. No recursion is used. */
#pragma once

#include "analysis/profile/tree.h"

/* A flame graph and the web page keep so many paths for searches, so their answers agree. */
#define MAX_SEARCHED_PATHS 400000

enum tree_order {
	ORDER_FIRST_CALL,
	ORDER_TOTAL,
	ORDER_SELF,
	ORDER_CALLS,
	ORDER_TOTAL_FAULTS,
	ORDER_SELF_FAULTS,
	ORDER_NAME,
	ORDER_UNCHOSEN, /* for options; no outline takes it */
};

struct outline_line {
	uint32_t node; /* for a fold, one of the siblings */
	uint32_t depth; /* 0 for the root */
	uint32_t folded; /* how many siblings the line stands for; 0 for an ordinary node */
	bool is_first, is_last; /* among its siblings */
	uint64_t calls, total, self;
	uint32_t end; /* the last node of the line's chain, whose children come next; or the node */
	uint32_t unlisted; /* in a compact outline: how many children it has, if all are folded */
};

struct outline {
	const struct tree *tree;
	enum tree_order order;
	uint64_t cut;
	/*
	 * The caller may set this. Then a line goes on through each child that is the only one
	 * shown and has nearly all of the line's time; and a fold with no siblings gets no line.
	 */
	bool is_compact;
	bool omits_nothings; /* the caller may set this too: a fold with a total of 0 gets no line
			      */
	node_list children; /* see outline_list_children */
	VECTOR(struct outline_line) pending;
	size_t nodes_given;
};

/* Nodes whose total is below cut are folded, with all that is under them. */
void outline_init(struct outline *outline, const struct tree *tree, enum tree_order order,
		  uint64_t cut);
void outline_deinit(struct outline *outline);

/* Gives the next line, or false at the end. Parents come first, and a fold after its siblings. */
bool outline_next(struct outline *outline, struct outline_line *line);

/*
 * Fills outline.children with the node's children that are shown, the last first. Returns the line
 * of the others.
 */
struct outline_line outline_list_children(struct outline *outline, uint32_t node);
