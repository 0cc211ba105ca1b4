#include "analysis/profile/outline.h"

struct sorting {
	const struct node *nodes;
	enum tree_order order;
	const struct faults *faults;
};

/* Functions are numbered in the order of their names. */
static int compare_siblings(const void *left, const void *right, void *argument)
{
	const struct sorting *sorting = argument;
	const uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct node *a = &sorting->nodes[i], *b = &sorting->nodes[j];

	switch (sorting->order) {
	case ORDER_TOTAL:
		return COMPARE(b->total, a->total) ?: COMPARE(a, b);
	case ORDER_SELF:
		return COMPARE(b->self, a->self) ?: COMPARE(a, b);
	case ORDER_CALLS:
		return COMPARE(b->calls, a->calls) ?: COMPARE(a, b);
	case ORDER_TOTAL_FAULTS:
		return COMPARE(sorting->faults[j].total, sorting->faults[i].total) ?: COMPARE(a, b);
	case ORDER_SELF_FAULTS:
		return COMPARE(sorting->faults[j].self, sorting->faults[i].self) ?: COMPARE(a, b);
	default:
		return COMPARE(a->function, b->function);
	}
}

static struct outline_line line_for(const struct tree *tree, uint32_t number, uint32_t depth)
{
	const struct node *node = &tree->nodes.items[number];

	return (struct outline_line){ number, depth,	   0,		false,
				      false,  node->calls, node->total, node->self };
}

void outline_init(struct outline *outline, const struct tree *tree, enum tree_order order,
		  uint64_t cut)
{
	const struct node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count;
	uint32_t *first = NEW_ARRAY(uint32_t, count + 2), *children = NEW_ARRAY(uint32_t, count);

	/* A counting sort by parent, which keeps siblings in the order of their first calls. */
	for (uint32_t i = 1; i < count; i++)
		first[nodes[i].parent + 2]++;
	for (size_t i = 2; i < count + 2; i++)
		first[i] += first[i - 1];
	for (uint32_t i = 1; i < count; i++)
		children[first[nodes[i].parent + 1]++] = i;
	for (size_t i = 0; order != ORDER_FIRST_CALL && i < count; i++)
		if (first[i + 1] - first[i] > 1 && (!i || nodes[i].total >= cut))
			qsort_r(children + first[i], first[i + 1] - first[i], sizeof(*children),
				compare_siblings,
				&(struct sorting){ nodes, order, tree->faults.items });
	*outline = (struct outline){
		.tree = tree, .cut = cut, .first_child = first, .children = children
	};
	vector_push(&outline->pending, line_for(tree, 0, 0));
	outline->pending.items[0].is_first = outline->pending.items[0].is_last = true;
}

void outline_deinit(struct outline *outline)
{
	free(outline->first_child);
	free(outline->children);
	vector_deinit(&outline->pending);
}

/* Last first, so that they are taken off the end in order. */
static void add_children(struct outline *outline, const struct outline_line *parent)
{
	const uint32_t *first = outline->children + outline->first_child[parent->node];
	const uint32_t *end = outline->children + outline->first_child[parent->node + 1];
	const struct node *nodes = outline->tree->nodes.items;
	struct outline_line fold = { .depth = parent->depth + 1 };

	for (const uint32_t *child = first; child < end; child++) {
		if (nodes[*child].total < outline->cut) {
			fold.node = *child;
			fold.folded++;
			fold.calls += nodes[*child].calls;
			fold.total += nodes[*child].total;
			fold.self += outline->tree->is_reversed ? nodes[*child].self :
								  nodes[*child].total;
		}
	}

	size_t shown = (size_t)(end - first) - fold.folded, added = 0;

	fold.is_last = true;
	if (fold.folded && shown != 1)
		vector_push(&outline->pending, fold);
	while (end-- > first) {
		if (nodes[*end].total < outline->cut)
			continue;

		struct outline_line line = line_for(outline->tree, *end, fold.depth);

		line.is_last = !added && (shown == 1 || !fold.folded);
		line.is_first = ++added == shown;
		vector_push(&outline->pending, line);
	}
	if (fold.folded && shown == 1)
		vector_push(&outline->pending, fold);
}

bool outline_next(struct outline *outline, struct outline_line *line)
{
	if (!outline->pending.count)
		return false;
	*line = outline->pending.items[--outline->pending.count];
	if (!line->folded) {
		outline->nodes_given++;
		add_children(outline, line);
	}
	return true;
}
