#include "analysis/profile/tree.h"

#include <assert.h>

#define MAX_LISTED_CHILDREN 6

void tree_init(struct tree *tree)
{
	*tree = (struct tree){ 0 };
	vector_grow(&tree->nodes, 1);
}

void tree_deinit(struct tree *tree)
{
	vector_deinit(&tree->nodes);
	metrics_deinit(&tree->metrics);
	map_deinit(&tree->children);
	vector_deinit(&tree->back_edges);
}

void tree_clear(struct tree *tree)
{
	tree->nodes.count = 0;
	vector_grow(&tree->nodes, 1);
	metrics_truncate(&tree->metrics, 0);
	map_clear(&tree->children);
}

static void hash_children_if_many(struct tree *tree, uint32_t parent)
{
	struct node *nodes = tree->nodes.items;
	size_t count = 0;

	for (uint32_t child = nodes[parent].last_child; child; child = nodes[child].earlier_sibling)
		count++;
	if (count <= MAX_LISTED_CHILDREN)
		return;
	nodes[parent].is_hashed = true;
	for (uint32_t child = nodes[parent].last_child; child; child = nodes[child].earlier_sibling)
		map_put(&tree->children, map_key(parent, nodes[child].key), child);
}

uint32_t tree_add_child(struct tree *tree, uint32_t parent, uint32_t key)
{
	const uint32_t child = (uint32_t)tree->nodes.count;
	const uint32_t sibling = tree->nodes.items[parent].last_child;

	assert(parent < child && !tree_find_child(tree, parent, key));
	vector_push(&tree->nodes,
		    (struct node){ .key = key, .parent = parent, .earlier_sibling = sibling });
	tree->nodes.items[parent].last_child = child;
	if (tree->nodes.items[parent].is_hashed)
		map_put(&tree->children, map_key(parent, key), child);
	else if (sibling)
		hash_children_if_many(tree, parent);
	return child;
}

void tree_sum_totals(struct tree *tree)
{
	assert(!tree->is_reversed);
	for (int metric = 0; metric < METRICS; metric++) {
		const metric_column *selves = &tree->metrics.columns[metric][FIGURE_SELF];
		metric_column *totals = &tree->metrics.columns[metric][FIGURE_TOTAL];

		assert(selves->count <= tree->nodes.count);
		totals->count = 0;
		vector_grow(totals, metric_kinds[metric].has_total ? selves->count : 0);
		for (size_t i = totals->count; i--;) {
			totals->items[i] += selves->items[i];
			if (i)
				totals->items[tree->nodes.items[i].parent] += totals->items[i];
		}
	}
}

void tree_path(const struct tree *tree, uint32_t node, node_list *path)
{
	for (path->count = 0; node; node = tree->nodes.items[node].parent)
		vector_push(path, node);
}

/* By node: whether it has an image, and no ancestor has the same. The caller frees them. */
static bool *find_outermost(const struct tree *tree, const uint32_t *images, size_t limit)
{
	AUTO_FREE uint32_t *open = NEW_ARRAY(uint32_t, limit);
	bool *is_outermost = NEW_ARRAY(bool, tree->nodes.count);

	for (struct tree_step step = { 0 }; tree_walk(tree, &step);) {
		const uint32_t row = images[step.node] & ~IMAGE_FOLDED;

		if (images[step.node] == NO_IMAGE)
			continue;
		assert(row < limit);
		if (step.is_leaving)
			open[row]--;
		else
			is_outermost[step.node] = !open[row]++;
	}
	return is_outermost;
}

void tree_project(const struct tree *tree, const uint32_t *images, size_t limit,
		  struct metrics *rows)
{
	AUTO_FREE bool *is_outermost = find_outermost(tree, images, limit);

	assert(images[0] == NO_IMAGE);
	metrics_add_figures(rows, &tree->metrics, images, FIGURE_SELF);
	for (int metric = 0; metric < METRICS; metric++) {
		const metric_column *totals = &tree->metrics.columns[metric][FIGURE_TOTAL];

		for (size_t i = 1; i < totals->count; i++)
			if (is_outermost[i])
				metrics_add(rows, metric, FIGURE_TOTAL, images[i] & ~IMAGE_FOLDED,
					    totals->items[i]);
	}
}

uint32_t *tree_images_by_key(const struct tree *tree, const uint32_t *table)
{
	uint32_t *images = NEW_ARRAY(uint32_t, tree->nodes.count);

	images[0] = NO_IMAGE;
	for (size_t i = 1; i < tree->nodes.count; i++)
		images[i] = table ? table[tree->nodes.items[i].key] : tree->nodes.items[i].key;
	return images;
}

uint32_t *tree_match(const struct tree *tree, const struct tree *other, const uint32_t *table)
{
	uint32_t *images = NEW_ARRAY(uint32_t, other->nodes.count);

	for (size_t i = 1; i < other->nodes.count; i++) {
		const struct node *node = &other->nodes.items[i];
		const uint32_t parent = images[node->parent];
		const uint32_t key = table ? table[node->key] : node->key;

		images[i] =
			(parent == NO_IMAGE ? 0 : tree_find_child(tree, parent, key)) ?: NO_IMAGE;
	}
	return images;
}

uint32_t tree_image_under(struct tree *tree, uint32_t parent, const struct node *node,
			  bool is_too_deep)
{
	if (is_too_deep && (node->kinds != CALLS_SAMPLED ||
			    tree->nodes.items[parent & ~IMAGE_FOLDED].kinds == CALLS_SAMPLED))
		return parent | IMAGE_FOLDED;

	const uint32_t image = tree_child(tree, parent & ~IMAGE_FOLDED, node->key);

	tree->nodes.items[image].kinds |= node->kinds;
	return image;
}

void tree_init_under(struct tree *tree, const struct tree *whole, const bool *wanted,
		     uint32_t depth, node_list *origins)
{
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, whole->nodes.count);
	AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, whole->nodes.count); /* 0 outside */

	tree_init(tree);
	images[0] = NO_IMAGE;
	for (uint32_t i = 1; i < whole->nodes.count; i++) {
		const struct node *node = &whole->nodes.items[i];
		const bool is_inside = depths[node->parent];

		images[i] = NO_IMAGE;
		if (!is_inside && !wanted[node->function])
			continue;
		if (!is_inside)
			vector_push(origins, i);
		depths[i] = depths[node->parent] + 1;
		images[i] = tree_image_under(tree, is_inside ? images[node->parent] : 0, node,
					     depths[i] > depth);
	}
	metrics_add_figures(&tree->metrics, &whole->metrics, images, FIGURE_SELF);
	tree_sum_totals(tree);
}

static int descending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

uint64_t tree_cut_for(const struct tree *tree, size_t count)
{
	AUTO_FREE metric_column totals = { 0 };
	uint64_t cut = 0;

	/* Keeping only what beats the cut so far spares sorting the many small nodes. */
	for (size_t i = 0; i < tree->nodes.count; i++) {
		if (total_of(&tree->metrics, i) >= cut)
			vector_push(&totals, total_of(&tree->metrics, i));
		if (totals.count > count &&
		    (totals.count > 4 * count || i + 1 == tree->nodes.count)) {
			vector_sort(&totals, descending);
			cut = totals.items[count] + 1;
			totals.count = count;
		}
	}
	return cut;
}
