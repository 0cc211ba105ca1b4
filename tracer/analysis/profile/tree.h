/* The call tree: one node for each distinct path of functions, over all selected threads. */
#pragma once

#include "analysis/read/selection.h"
#include "base/map.h"

enum call_kind {
	CALLS_REAL = 1 << 0,
	CALLS_INLINED = 1 << 1,
	CALLS_SAMPLED = 1 << 2, /* time that samples found there, with no call */
};

#define CALL_KIND_BITS 3

struct node {
	uint32_t parent;
	uint32_t kinds : CALL_KIND_BITS; /* of its calls */
	uint32_t function : 32 - CALL_KIND_BITS;
	uint64_t calls;
	uint64_t total, self;
};

/* Time off the CPU, callees included. */
struct waited {
	uint64_t blocked, preempted;
};

static inline void waited_add(struct waited *sum, struct waited more)
{
	sum->blocked += more.blocked;
	sum->preempted += more.preempted;
}

struct faults {
	uint64_t total, self;
};

/* What merging its cycles did to a node. */
struct recursion {
	uint64_t calls; /* those of its calls that were made within it */
	uint64_t back_time;
	uint32_t back_to; /* the ancestor that its costliest recursive call went to, or 0 */
};

/* All that finding a child touches. Relatives are made together, so they lie close in memory. */
struct node_link {
	uint32_t function;
	uint32_t last_child, earlier_sibling;
};

/* Node 0 is the root, and stands for the whole. The rest are in order of first call. */
struct tree {
	VECTOR(struct node) nodes;
	VECTOR(struct node_link) links; /* as nodes */
	VECTOR(struct waited) waits; /* as nodes, if the selection is with_waits; else empty */
	VECTOR(struct recursion) recursions; /* as nodes, if cycles were merged; else empty */
	VECTOR(struct faults) faults; /* as nodes, after tree_add_faults; else empty */
	bool is_reversed; /* children are callers */
	struct map children; /* of nodes that have many, by parent and function */
};

/* Fails if the tree is out of all proportion to the file. Needs deinit either way. */
bool tree_init(struct tree *tree, const struct selection *selection);
void tree_deinit(struct tree *tree);

typedef VECTOR(uint32_t) node_list;

/* Replaces the path with the nodes from this one outwards. */
void tree_path(const struct tree *tree, uint32_t node, node_list *path);

/* For making one tree from another. The first gives only a root. */
void tree_init_empty(struct tree *tree);
uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t function); /* adds it if need be */
uint32_t tree_find_child(const struct tree *tree, uint32_t parent, uint32_t function); /* or 0 */

/* Gives each node the waits of all that is under it, besides its own. */
void tree_pass_waits_up(struct tree *tree);

/* Makes each node's total of faults from its own and those under it. */
void tree_pass_faults_up(struct tree *tree);

/* Gives a tree the faults of the one that it was made from, whose nodes have these images. */
void tree_inherit_faults(struct tree *tree, const struct tree *whole, const uint32_t *images);

/* By node, its waits without its children's; or NULL if there are none. The caller frees them. */
struct waited *tree_own_waits(const struct tree *tree);

/*
 * Merges the subtrees at the outermost nodes of the wanted functions, cut at a depth that counts
 * those nodes as 1. Appends those nodes of whole to origins.
 */
void tree_init_under(struct tree *tree, const struct tree *whole, const bool *wanted,
		     uint32_t depth, node_list *origins);

/* By node: whether an ancestor has its key. Keys are by node, and below the limit. The caller frees
 * them. */
bool *tree_find_nested(const struct tree *tree, const uint32_t *keys, size_t limit);

/* The same with functions as keys. */
bool *tree_find_recursive(const struct tree *tree, size_t functions);

#define NO_NODE UINT32_MAX

/* For each node of other, the one with the same path in tree, or NO_NODE. The caller frees them. */
uint32_t *tree_match(const struct tree *tree, const struct tree *other);

/* The least total that a node needs if about count nodes are to have it; 0 if there are no more. */
uint64_t tree_cut_for(const struct tree *tree, size_t count);
