#include "analysis/profile/outline.h"

#define CHAINED_SHARE 0.9

static const struct {
	enum metric metric;
	int figure;
} keys[] = {
	[ORDER_TOTAL] = { METRIC_TIME, FIGURE_TOTAL },
	[ORDER_SELF] = { METRIC_TIME, FIGURE_SELF },
	[ORDER_CALLS] = { METRIC_CALLS, FIGURE_SELF },
	[ORDER_TOTAL_FAULTS] = { METRIC_FAULTS, FIGURE_TOTAL },
	[ORDER_SELF_FAULTS] = { METRIC_FAULTS, FIGURE_SELF },
};

/* Functions are numbered in the order of their names. */
static int last_sibling_first(const void *left, const void *right, void *argument)
{
	const struct tree *tree = ((const struct outline *)argument)->tree;
	const enum tree_order order = ((const struct outline *)argument)->order;
	const uint32_t a = *(const uint32_t *)right, b = *(const uint32_t *)left;

	if (order == ORDER_NAME)
		return COMPARE(tree->nodes.items[a].function, tree->nodes.items[b].function);
	return COMPARE(metrics_get(&tree->metrics, keys[order].metric, keys[order].figure, b),
		       metrics_get(&tree->metrics, keys[order].metric, keys[order].figure, a)) ?: COMPARE(a, b);
}

static struct outline_line line_for(const struct tree *tree, uint32_t node, uint32_t depth)
{
	/* The root stands for one run of the program. */
	return (struct outline_line){ node,
				      depth,
				      .calls = node ? calls_of(&tree->metrics, node) : 1,
				      total_of(&tree->metrics, node),
				      self_of(&tree->metrics, node),
				      .end = node };
}

void outline_init(struct outline *outline, const struct tree *tree, enum tree_order order,
		  uint64_t cut)
{
	*outline = (struct outline){ tree, order, .cut = cut };
	vector_push(&outline->pending, line_for(tree, 0, 0));
	outline->pending.items[0].is_first = outline->pending.items[0].is_last = true;
}

void outline_deinit(struct outline *outline)
{
	vector_deinit(&outline->children);
	vector_deinit(&outline->pending);
}

struct outline_line outline_list_children(struct outline *outline, uint32_t node)
{
	const struct tree *tree = outline->tree;
	struct outline_line fold = { .is_last = true };

	outline->children.count = 0;
	for (uint32_t child = tree->nodes.items[node].last_child; child;
	     child = tree->nodes.items[child].earlier_sibling) {
		const uint64_t total = total_of(&tree->metrics, child);

		if (total >= outline->cut) {
			vector_push(&outline->children, child);
			continue;
		}
		fold.node = fold.folded++ ? fold.node : child;
		fold.calls += calls_of(&tree->metrics, child);
		fold.total += total;
		fold.self += tree->is_reversed ? self_of(&tree->metrics, child) : total;
	}
	if (outline->order != ORDER_FIRST_CALL && outline->children.count > 1)
		qsort_r(outline->children.items, outline->children.count, sizeof(uint32_t),
			last_sibling_first, outline);
	return fold;
}

static bool continues_chain(const struct outline *outline, const struct outline_line *line)
{
	return outline->is_compact && line->depth && outline->children.count == 1 &&
	       (double)total_of(&outline->tree->metrics, *outline->children.items) >=
		       CHAINED_SHARE * (double)line->total;
}

/* The pending lines are taken off the end, so they are added last first. */
static void add_children(struct outline *outline, struct outline_line *parent)
{
	struct outline_line fold = outline_list_children(outline, parent->node);

	for (; continues_chain(outline, parent); outline->nodes_given++)
		fold = outline_list_children(outline, parent->end = *outline->children.items);

	const size_t shown = outline->children.count;
	const bool lists_fold = fold.folded && (fold.total || !outline->omits_nothings) &&
				(shown || !outline->is_compact);

	fold.depth = parent->depth + 1;
	fold.is_first = !shown;
	if (lists_fold)
		vector_push(&outline->pending, fold);
	else if (!shown && (fold.total || !outline->omits_nothings))
		parent->unlisted = fold.folded;
	for (size_t i = 0; i < shown; i++) {
		struct outline_line line =
			line_for(outline->tree, outline->children.items[i], fold.depth);

		line.is_last = !i && !lists_fold;
		line.is_first = i + 1 == shown;
		vector_push(&outline->pending, line);
	}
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
