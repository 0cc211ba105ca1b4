/* The call tree: one node for each distinct path of routines, over all selected threads. */
#pragma once

#include "analysis/selection.h"
#include "base/map.h"

enum call_kind {
	CALLS_REAL = 1 << 0,
	CALLS_INLINED = 1 << 1,
};

#define CALL_KIND_BITS 2

struct node {
	uint32_t parent;
	uint32_t kinds : CALL_KIND_BITS; /* of its calls */
	uint32_t routine : 32 - CALL_KIND_BITS;
	uint64_t calls;
	uint64_t total, self;
};

/* Time off the CPU, callees included. */
struct waited {
	uint64_t blocked, preempted;
};

/* All that finding a child touches. Relatives are made together, so they lie close in memory. */
struct link {
	uint32_t routine;
	uint32_t last_child, earlier_sibling;
};

/* Node 0 is the root, and stands for the whole. The rest are in order of first call. */
struct tree {
	VECTOR(struct node) nodes;
	VECTOR(struct link) links; /* as nodes */
	VECTOR(struct waited) waits; /* as nodes, if the selection is with_waits; else empty */
	struct map children; /* of nodes that have many, by parent and routine */
};

/* Fails if the tree is out of all proportion to the file. Needs deinit either way. */
bool tree_init(struct tree *tree, const struct selection *selection);
void tree_deinit(struct tree *tree);

typedef VECTOR(uint32_t) node_list;

/*
 * Merges the subtrees at the outermost nodes of the wanted routines, cut at a depth that counts
 * those nodes as 1. Appends those nodes of whole to origins.
 */
void tree_init_under(struct tree *tree, const struct tree *whole, const bool *wanted,
		     uint32_t depth, node_list *origins);

#define NO_NODE UINT32_MAX

/* For each node of other, the one with the same path in tree, or NO_NODE. The caller frees them. */
uint32_t *tree_match(const struct tree *tree, const struct tree *other);

/* The least total that a node needs if about count nodes are to have it; 0 if there are no more. */
uint64_t tree_cut_for(const struct tree *tree, size_t count);
