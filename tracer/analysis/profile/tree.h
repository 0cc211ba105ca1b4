/*
 * The calling-context tree: a node for each distinct path of calls, and columns of metrics with a
 * row for each node. Every sum that ftr shows is a projection of this tree; see profile.h.
 */
#pragma once

#include "analysis/profile/metrics.h"
#include "base/map.h"

enum call_kind {
	CALLS_REAL = 1 << 0,
	CALLS_INLINED = 1 << 1, /* and timed */
	CALLS_SAMPLED = 1 << 2, /* no call, but code that samples found there */
	CALLS_UNTIMED = 1 << 3, /* inlined, and with no time of their own */
	CALLS_COUNTED = 1 << 4, /* with no time and no known caller; see counts.h */
};

#define CALLS_IN_HOST (CALLS_INLINED | CALLS_UNTIMED)

#define CALL_KIND_BITS 5
#define NODE_BITS 26
#define MAX_NODES (1U << (NODE_BITS - 1))

struct node {
	union {
		uint32_t key; /* tells it from its siblings */
		uint32_t function; /* the usual key; see struct profile_request for the others */
	};
	uint32_t parent : NODE_BITS;
	uint32_t kinds : CALL_KIND_BITS;
	uint32_t is_hashed : 1; /* its children are too many to search as a list */
	uint32_t last_child, earlier_sibling; /* or 0 */
};

/*
 * Node 0 is the root, and stands for the whole. The others are in order of first call, so each
 * comes after its parent.
 */
struct tree {
	VECTOR(struct node) nodes;
	struct metrics metrics;
	struct map children; /* of hashed nodes, by parent and key */
	/* The times between a thread's outermost calls, which no node and no total has. */
	uint64_t between_calls[METRICS];
	/*
	 * If recursion is merged, by node: the ancestor that its costliest recursive call went to.
	 */
	VECTOR(uint32_t) back_edges;
	bool is_reversed; /* children are callers */
};

typedef VECTOR(uint32_t) node_list;

/* Makes a tree that has only its root. */
void tree_init(struct tree *tree);
void tree_deinit(struct tree *tree);

/* Leaves only the root, with no figures, and keeps the memory. The tree may be all zero. */
void tree_clear(struct tree *tree);

#define AUTO_TREE CLEANUP(tree_deinit) struct tree

/* The child with the key, or 0. */
static inline uint32_t tree_find_child(const struct tree *tree, uint32_t parent, uint32_t key)
{
	const struct node *nodes = tree->nodes.items;
	uint32_t child = nodes[parent].last_child;

	if (nodes[parent].is_hashed)
		return map_get(&tree->children, map_key(parent, key));
	while (child && nodes[child].key != key)
		child = nodes[child].earlier_sibling;
	return child;
}

/* The parent must have no child with the key. */
uint32_t tree_add_child(struct tree *tree, uint32_t parent, uint32_t key);

static inline uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t key)
{
	return tree_find_child(tree, parent, key) ?: tree_add_child(tree, parent, key);
}

/* Makes every total anew from the self figures. */
void tree_sum_totals(struct tree *tree);

/* Replaces the path with the nodes from this one outwards. */
void tree_path(const struct tree *tree, uint32_t node, node_list *path);

/* A depth-first walk without recursion. It starts as all zero, and leaves the root out. */
struct tree_step {
	uint32_t node;
	bool is_leaving; /* the node, which was entered before its children */
};

static inline bool tree_walk(const struct tree *tree, struct tree_step *step)
{
	const struct node *node = &tree->nodes.items[step->node];
	const uint32_t next = step->is_leaving ? node->earlier_sibling : node->last_child;

	step->node = next ?: step->is_leaving ? node->parent : step->node;
	step->is_leaving = !next;
	return step->node;
}

/*
 * Projects the tree: adds each node's metrics to the row that is its image. The images are by node,
 * and below the limit. The root is left out.
 */
void tree_project(const struct tree *tree, const uint32_t *images, size_t limit,
		  struct metrics *rows);

/*
 * By node, its key's entry in the table; or the key itself, with no table. The caller frees them.
 */
uint32_t *tree_images_by_key(const struct tree *tree, const uint32_t *table);

/*
 * For each node of other, the node with the same path in tree, or NO_IMAGE. A table, which may be
 * NULL, turns the other's keys into the tree's. The caller frees the result.
 */
uint32_t *tree_match(const struct tree *tree, const struct tree *other, const uint32_t *table);

/*
 * For making a tree from another: the image of a node of the other, under its parent's image. A
 * call that is too deep is folded into that image, but one frame of sampled code stays below a
 * call.
 */
uint32_t tree_image_under(struct tree *tree, uint32_t parent, const struct node *node,
			  bool is_too_deep);

/*
 * Merges the subtrees at the outermost nodes of the wanted functions, cut at a depth that counts
 * those nodes as 1. Appends those nodes of whole to origins.
 */
void tree_init_under(struct tree *tree, const struct tree *whole, const bool *wanted,
		     uint32_t depth, node_list *origins);

/* The least total that a node needs if about count nodes are to have it; 0 if there are no more. */
uint64_t tree_cut_for(const struct tree *tree, size_t count);
