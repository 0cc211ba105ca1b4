#include "analysis/profile/merged_tree.h"

#include <sys/param.h>

#define LEAST_HUB_CALLEES 32

uint8_t *rank_hubs(const struct tree *tree, size_t functions)
{
	AUTO_FREE uint32_t *callees = NEW_ARRAY(uint32_t, functions);
	CLEANUP(map_deinit) struct map seen = { 0 };
	uint8_t *ranks = NEW_ARRAY(uint8_t, functions);

	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];
		uint32_t caller = tree->nodes.items[node->parent].function;
		uint64_t key = map_key(caller, node->function);

		if (caller && calls_of(&tree->metrics, i) && !map_get(&seen, key)) {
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
	uint32_t depth, last_level;
	struct level overwritten;
};

/* Depth first, with the merged path to the node in hand. No step takes longer for being deep. */
struct walk {
	const struct node *nodes;
	const uint8_t *ranks;
	struct level *path; /* those past depth are stale */
	uint32_t depth;
	uint32_t *last_levels; /* by function: the level where it was last put */
	VECTOR(struct step) steps;
};

/* Returns the ancestor that the node merges into, or 0. */
static uint32_t step_down(struct walk *walk, uint32_t node)
{
	uint32_t function = walk->nodes[node].function, last_level = walk->last_levels[function];
	uint32_t hub = walk->depth;
	struct level *path = walk->path;

	vector_push(&walk->steps, (struct step){ walk->depth, last_level, path[walk->depth + 1] });
	while (hub && walk->ranks[path[hub].function] <= walk->ranks[function])
		hub = path[hub].hub;
	if (last_level > hub && last_level <= walk->depth &&
	    path[last_level].function == function) {
		walk->depth = last_level;
		return path[last_level].node;
	}
	walk->last_levels[function] = ++walk->depth;
	path[walk->depth] = (struct level){ node, function, hub };
	return 0;
}

static void step_up(struct walk *walk, uint32_t node)
{
	struct step step = walk->steps.items[--walk->steps.count];

	walk->depth = step.depth;
	walk->path[step.depth + 1] = step.overwritten;
	walk->last_levels[walk->nodes[node].function] = step.last_level;
}

/* By node: the ancestor that it merges into, or 0. The caller frees them. */
static uint32_t *find_cycles(const struct tree *whole, const uint8_t *ranks)
{
	uint32_t *targets = NEW_ARRAY(uint32_t, whole->nodes.count);
	size_t functions = 0;

	vector_each(node, &whole->nodes)
		functions = MAX(functions, (size_t)node->function + 1);

	struct walk walk = { .nodes = whole->nodes.items,
			     .ranks = ranks,
			     .path = NEW_ARRAY(struct level, whole->nodes.count + 1),
			     .last_levels = NEW_ARRAY(uint32_t, functions) };

	for (struct tree_step step = { 0 }; tree_walk(whole, &step);) {
		if (step.is_leaving)
			step_up(&walk, step.node);
		else
			targets[step.node] = step_down(&walk, step.node);
	}
	free(walk.path);
	free(walk.last_levels);
	vector_deinit(&walk.steps);
	return targets;
}

uint32_t *tree_init_merged(struct tree *tree, const struct tree *whole, const uint8_t *ranks,
			   uint32_t depth)
{
	AUTO_FREE uint32_t *targets = find_cycles(whole, ranks);
	AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, whole->nodes.count);
	AUTO_FREE metric_column back_times = { 0 }; /* as the back edges */
	uint32_t *images = NEW_ARRAY(uint32_t, whole->nodes.count);

	tree_init(tree);
	for (uint32_t i = 1; i < whole->nodes.count; i++) {
		const struct node *node = &whole->nodes.items[i];
		const uint32_t caller = images[node->parent] & ~IMAGE_FOLDED;

		depths[i] = targets[i] ? depths[targets[i]] : depths[node->parent] + 1;
		images[i] = targets[i] ? images[targets[i]] :
					 tree_image_under(tree, caller, node, depths[i] > depth);
		if (!targets[i] || images[i] & IMAGE_FOLDED)
			continue;
		tree->nodes.items[images[i]].kinds |= node->kinds;
		metrics_add(&tree->metrics, METRIC_RECURSIVE_CALLS, FIGURE_SELF, images[i],
			    calls_of(&whole->metrics, i));
		vector_grow(&tree->back_edges, tree->nodes.count);
		vector_grow(&back_times, tree->nodes.count);
		if (caller != images[i] &&
		    total_of(&whole->metrics, i) >= back_times.items[caller]) {
			back_times.items[caller] = total_of(&whole->metrics, i);
			tree->back_edges.items[caller] = images[i];
		}
	}
	vector_grow(&tree->back_edges, tree->nodes.count);
	metrics_add_figures(&tree->metrics, &whole->metrics, images, FIGURE_SELF);
	tree_sum_totals(tree);
	return images;
}
