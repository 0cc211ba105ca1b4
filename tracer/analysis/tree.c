#include "analysis/tree.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/units.h"

/* Compression lets a tiny file hold a vast tree. Real traces have far fewer nodes than bytes. */
#define NODES_FOR_ANY_FILE 1500000
#define NODES_PER_BYTE 4

#define MOST_LISTED_CHILDREN 6
/* In link.last_child: the children are in the map. */
#define MANY_CHILDREN UINT32_MAX

static uint64_t child_key(uint32_t parent, uint32_t routine)
{
	return (uint64_t)parent << 32 | routine;
}

static uint32_t add_node(struct tree *tree, uint32_t parent, uint32_t routine)
{
	vector_push(&tree->nodes, (struct node){ .parent = parent, .routine = routine });
	vector_push(&tree->links, (struct link){ .routine = routine });
	return (uint32_t)tree->nodes.count - 1;
}

static uint32_t add_child(struct tree *tree, uint32_t parent, uint32_t routine, size_t listed)
{
	uint32_t child = add_node(tree, parent, routine);
	struct link *links = tree->links.items;

	if (links[parent].last_child != MANY_CHILDREN) {
		links[child].earlier_sibling = links[parent].last_child;
		links[parent].last_child = listed < MOST_LISTED_CHILDREN ? child : MANY_CHILDREN;
	}
	for (uint32_t at = child; at && links[parent].last_child == MANY_CHILDREN;
	     at = links[at].earlier_sibling)
		map_put(&tree->children, child_key(parent, links[at].routine), at);
	return child;
}

static inline uint32_t child_of(struct tree *tree, uint32_t parent, uint32_t routine)
{
	const struct link *links = tree->links.items;
	uint32_t child = links[parent].last_child;
	size_t listed = 0;

	if (child == MANY_CHILDREN)
		child = map_get(&tree->children, child_key(parent, routine));
	else
		for (; child && links[child].routine != routine; listed++)
			child = links[child].earlier_sibling;
	return child ?: add_child(tree, parent, routine, listed);
}

/* Gives up once the tree has more nodes than limit. */
static void add_thread(struct tree *tree, const struct selection *selection, uint32_t thread,
		       size_t limit)
{
	AUTO_FREE node_list path = { 0 };
	struct event events[EVENT_BATCH];
	struct selection_reader reader;

	vector_push(&path, 0);
	selection_reader_init(&reader, selection, thread);
	for (size_t count;
	     tree->nodes.count <= limit && (count = selection_read(&reader, events));) {
		vector_reserve(&path, count);

		uint32_t *top = &vector_last(&path);

		for (const struct event *event = events; event < events + count; event++) {
			if (unlikely(event->flags & EVENT_PAUSE))
				continue;
			if (event->site) {
				top[1] = child_of(tree, top[0], event->site);

				struct node *node = &tree->nodes.items[*++top];

				node->total -= event->time;
				node->calls += !(event->flags & EVENT_RESUMED);
			} else {
				tree->nodes.items[*top--].total += event->time;
			}
		}
		path.count = (size_t)(top - path.items) + 1;
	}
	selection_reader_deinit(&reader);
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

bool tree_init(struct tree *tree, const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	size_t limit = MIN(NODES_FOR_ANY_FILE + NODES_PER_BYTE * trace->size, INT32_MAX);

	*tree = (struct tree){ 0 };
	add_node(tree, 0, 0);
	vector_each(thread, &selection->threads)
		add_thread(tree, selection, *thread, limit);
	if (tree->nodes.count > limit)
		return fail(
			"%s has more than %s distinct call paths; choose fewer with --depth or --tid",
			trace->path, count_text(limit).text);
	derive_self_times(tree);
	return true;
}

void tree_deinit(struct tree *tree)
{
	vector_deinit(&tree->nodes);
	vector_deinit(&tree->links);
	map_deinit(&tree->children);
}

void tree_init_under(struct tree *tree, const struct tree *whole, const bool *wanted,
		     uint32_t depth, node_list *origins)
{
	struct image {
		uint32_t node, depth; /* depth is 0 outside the wanted subtrees */
	};
	AUTO_FREE struct image *images = NEW_ARRAY(struct image, whole->nodes.count);

	*tree = (struct tree){ 0 };
	add_node(tree, 0, 0);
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
		if (totals.count > count &&
		    (totals.count > 4 * count || node == &vector_last(&tree->nodes))) {
			vector_sort(&totals, descending);
			cut = totals.items[count] + 1;
			totals.count = count;
		}
	}
	return cut;
}
