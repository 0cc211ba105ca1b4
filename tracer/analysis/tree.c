#include "analysis/tree.h"

#include "base/error.h"

/* Most sites are reached again by the path that they were last reached by. */
struct last_visit {
	uint32_t parent, node;
};

static uint32_t child_of(struct tree *tree, uint32_t parent, uint32_t routine)
{
	uint64_t key = (uint64_t)parent << 32 | routine;
	uint32_t child = map_get(&tree->children, key);

	if (!child) {
		child = (uint32_t)tree->nodes.count;
		vector_push(&tree->nodes, (struct node){ .parent = parent, .routine = routine });
		map_put(&tree->children, key, child);
	}
	return child;
}

static void add_thread(struct tree *tree, const struct selection *selection, uint32_t thread,
		       struct last_visit *visits)
{
	struct event events[EVENT_BATCH];
	struct reader reader;
	uint32_t current = 0;

	reader_init(&reader, selection->trace, thread, selection->depth);
	for (size_t count; (count = reader_next(&reader, events));) {
		for (const struct event *event = events; event < events + count; event++) {
			if (unlikely(event->flags & EVENT_PAUSE))
				continue;
			if (!event->site) {
				tree->nodes.items[current].total += event->time;
				current = tree->nodes.items[current].parent;
				continue;
			}

			struct last_visit *visit = &visits[event->site];

			if (visit->parent != current || !visit->node)
				*visit = (struct last_visit){ current, child_of(tree, current, selection->names.by_site[event->site]) };
			current = visit->node;
			tree->nodes.items[current].total -= event->time;
			tree->nodes.items[current].calls += !(event->flags & EVENT_RESUMED);
		}
	}
	reader_deinit(&reader);
}

static void derive_self_times(struct tree *tree)
{
	struct node *nodes = tree->nodes.items;

	nodes[0].calls = 1;
	for (size_t i = 1; i < tree->nodes.count; i++) {
		nodes[i].self = nodes[i].total;
		if (nodes[i].parent)
			nodes[nodes[i].parent].self -= nodes[i].total;
		else
			nodes[0].total += nodes[i].total;
	}
}

void tree_init(struct tree *tree, const struct selection *selection)
{
	AUTO_FREE struct last_visit *visits = NEW_ARRAY(struct last_visit, selection->trace->sites.count);

	*tree = (struct tree){ 0 };
	vector_cover(&tree->nodes, 1);
	vector_each(thread, &selection->threads)
		add_thread(tree, selection, *thread, visits);
	derive_self_times(tree);
}

void tree_deinit(struct tree *tree)
{
	vector_deinit(&tree->nodes);
	map_deinit(&tree->children);
}

void tree_init_under(struct tree *tree, const struct tree *whole, const bool *wanted, uint32_t depth,
		     node_list *origins)
{
	struct image {
		uint32_t node, depth; /* depth is 0 outside the wanted subtrees */
	};
	AUTO_FREE struct image *images = NEW_ARRAY(struct image, whole->nodes.count);

	*tree = (struct tree){ 0 };
	vector_cover(&tree->nodes, 1);
	for (uint32_t i = 1; i < whole->nodes.count; i++) {
		const struct node *node = &whole->nodes.items[i];
		struct image parent = images[node->parent];

		if (!parent.depth && !wanted[node->routine])
			continue;
		if (!parent.depth)
			vector_push(origins, i);
		images[i].depth = parent.depth + 1;
		if (images[i].depth > depth)
			continue;
		images[i].node = child_of(tree, parent.node, node->routine);
		tree->nodes.items[images[i].node].calls += node->calls;
		tree->nodes.items[images[i].node].total += node->total;
	}
	derive_self_times(tree);
}

static int descending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

uint64_t tree_cut_for(const struct tree *tree, size_t count)
{
	AUTO_FREE VECTOR(uint64_t) totals = { 0 };
	uint64_t cut = 0;

	/* Keeping only what beats the cut so far spares sorting the many small nodes. */
	vector_each(node, &tree->nodes) {
		if (node->total >= cut)
			vector_push(&totals, node->total);
		if (totals.count > count && (totals.count > 4 * count || node == &vector_last(&tree->nodes))) {
			vector_sort(&totals, descending);
			cut = totals.items[count] + 1;
			totals.count = count;
		}
	}
	return cut;
}
