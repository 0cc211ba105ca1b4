#include "analysis/profile/merged_tree.h"

#include <sys/param.h>

#define LEAST_HUB_CALLEES 32

uint8_t *rank_hubs(const struct tree *tree, size_t functions)
{
	AUTO_FREE uint32_t *callees = NEW_ARRAY(uint32_t, functions);
	CLEANUP(map_deinit) struct map seen = { 0 };
	uint8_t *ranks = NEW_ARRAY(uint8_t, functions);

	vector_each(node, &tree->nodes) {
		uint32_t caller = tree->nodes.items[node->parent].function;
		uint64_t key = map_key(caller, node->function);

		if (caller && node->calls && !map_get(&seen, key)) {
			map_put(&seen, key, 1);
			callees[caller]++;
		}
	}
	for (size_t i = 0; i < functions; i++)
		for (uint32_t count = callees[i]; count >= LEAST_HUB_CALLEES; count /= 2)
			ranks[i]++;
	return ranks;
}

/* One level of a merged path. Level 0 is above all calls. */
struct level {
	uint32_t node, function; /* of the whole tree */
	uint32_t hub; /* the nearest level above with a higher rank, or 0 */
};

/* What it takes to undo a step down the whole tree. */
struct step {
	uint32_t node;
	uint32_t depth, place;
	struct level overwritten;
};

/* Depth first, with the merged path to the node in hand. No step takes longer for being deep. */
struct walk {
	const struct node *nodes;
	const uint8_t *ranks;
	struct level *path; /* those past depth are stale */
	uint32_t depth;
	uint32_t *places; /* by function: the level where it was last put */
	VECTOR(struct step) steps;
};

/* Returns the ancestor that the node merges into, or 0. */
static uint32_t step_down(struct walk *walk, uint32_t node)
{
	uint32_t function = walk->nodes[node].function, place = walk->places[function];
	uint32_t hub = walk->depth;
	struct level *path = walk->path;

	vector_push(&walk->steps, (struct step){ node, walk->depth, place, path[walk->depth + 1] });
	while (hub && walk->ranks[path[hub].function] <= walk->ranks[function])
		hub = path[hub].hub;
	if (place > hub && place <= walk->depth && path[place].function == function) {
		walk->depth = place;
		return path[place].node;
	}
	walk->places[function] = ++walk->depth;
	path[walk->depth] = (struct level){ node, function, hub };
	return 0;
}

/* Returns the node that it leaves. */
static uint32_t step_up(struct walk *walk)
{
	struct step step = walk->steps.items[--walk->steps.count];

	walk->depth = step.depth;
	walk->path[step.depth + 1] = step.overwritten;
	walk->places[walk->nodes[step.node].function] = step.place;
	return step.node;
}

/* By node: the ancestor that it merges into, or 0. The caller frees them. */
static uint32_t *find_cycles(const struct tree *whole, const uint8_t *ranks)
{
	const struct node *nodes = whole->nodes.items;
	size_t count = whole->nodes.count, functions = 0;
	AUTO_FREE uint32_t *first_child = NEW_ARRAY(uint32_t, count);
	AUTO_FREE uint32_t *next_sibling = NEW_ARRAY(uint32_t, count);
	uint32_t *targets = NEW_ARRAY(uint32_t, count);

	for (uint32_t i = 1; i < count; i++) {
		next_sibling[i] = first_child[nodes[i].parent];
		first_child[nodes[i].parent] = i;
		functions = MAX(functions, (size_t)nodes[i].function + 1);
	}

	struct walk walk = { .nodes = nodes,
			     .ranks = ranks,
			     .path = NEW_ARRAY(struct level, count + 1),
			     .places = NEW_ARRAY(uint32_t, functions) };

	for (uint32_t node = first_child[0]; node || walk.steps.count;) {
		if (node)
			targets[node] = step_down(&walk, node);
		node = node ? first_child[node] : next_sibling[step_up(&walk)];
	}
	free(walk.path);
	free(walk.places);
	vector_deinit(&walk.steps);
	return targets;
}

static void note_recursion(struct tree *tree, uint32_t from, uint32_t to, const struct node *calls)
{
	struct recursion *caller = &tree->recursions.items[from];

	tree->recursions.items[to].calls += calls->calls;
	if (from != to && calls->total >= caller->back_time) {
		caller->back_time = calls->total;
		caller->back_to = to;
	}
}

static void derive_totals(struct tree *tree)
{
	struct node *nodes = tree->nodes.items;

	for (size_t i = tree->nodes.count; --i;) {
		nodes[i].total += nodes[i].self;
		nodes[nodes[i].parent].total += nodes[i].total;
	}
}

uint32_t *tree_init_merged(struct tree *tree, const struct tree *whole, const uint8_t *ranks,
			   uint32_t depth)
{
	AUTO_FREE uint32_t *targets = find_cycles(whole, ranks);
	AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, whole->nodes.count);
	AUTO_FREE struct waited *waits = tree_own_waits(whole);
	uint32_t *images = NEW_ARRAY(uint32_t, whole->nodes.count);

	tree_init_empty(tree);
	for (uint32_t i = 1; i < whole->nodes.count; i++) {
		const struct node *node = &whole->nodes.items[i];
		uint32_t parent = images[node->parent];

		depths[i] = targets[i] ? depths[targets[i]] : depths[node->parent] + 1;
		images[i] = targets[i]	      ? images[targets[i]] :
			    depths[i] > depth ? parent :
						tree_child(tree, parent, node->function);
		tree->nodes.items[images[i]].self += node->self;
		if (waits) {
			vector_grow(&tree->waits, tree->nodes.count);
			waited_add(&tree->waits.items[images[i]], waits[i]);
		}
		if (depths[i] > depth)
			continue;
		tree->nodes.items[images[i]].calls += node->calls;
		tree->nodes.items[images[i]].kinds |= node->kinds;
		if (targets[i]) {
			vector_grow(&tree->recursions, tree->nodes.count);
			note_recursion(tree, parent, images[i], node);
		}
	}
	vector_grow(&tree->recursions, tree->nodes.count);
	derive_totals(tree);
	tree_inherit_faults(tree, whole, images);
	if (waits)
		tree_pass_waits_up(tree);
	return images;
}
