#include "tui/folds.h"

void folds_sort(struct folds *folds, enum tree_order order)
{
	CLEANUP(outline_deinit) struct outline outline;
	uint32_t place = 0;

	folds->order = order;
	outline_init(&outline, folds->tree, order, 0);
	for (uint32_t node = 0; node < folds->tree->nodes.count; node++) {
		outline_list_children(&outline, node);
		for (size_t i = outline.children.count; i--; place++) {
			folds->children[place] = outline.children.items[i];
			folds->places[outline.children.items[i]] = place;
		}
		folds->first_child[node + 1] = place;
	}
}

void folds_init(struct folds *folds, const struct tree *tree, uint32_t top, enum tree_order order)
{
	*folds = (struct folds){ .tree = tree,
				 .top = top,
				 .children = NEW_ARRAY(uint32_t, tree->nodes.count),
				 .first_child = NEW_ARRAY(uint32_t, tree->nodes.count + 1),
				 .places = NEW_ARRAY(uint32_t, tree->nodes.count),
				 .is_open = NEW_ARRAY(bool, tree->nodes.count) };
	folds_sort(folds, order);
}

void folds_deinit(struct folds *folds)
{
	free(folds->children);
	free(folds->first_child);
	free(folds->places);
	free(folds->is_open);
	vector_deinit(&folds->rows);
}

static uint32_t parent_of(const struct folds *folds, uint32_t node)
{
	return folds->tree->nodes.items[node].parent;
}

uint32_t folds_hottest_child(const struct folds *folds, uint32_t node)
{
	uint32_t hottest = node;

	for (size_t i = 0; i < folds_children(folds, node); i++)
		if (!i || total_of(&folds->tree->metrics, folds_child(folds, node, i)) >
				  total_of(&folds->tree->metrics, hottest))
			hottest = folds_child(folds, node, i);
	return hottest;
}

uint32_t folds_sibling(const struct folds *folds, uint32_t node, bool backwards)
{
	if (node == folds->top)
		return node;

	uint32_t parent = parent_of(folds, node);
	size_t index = folds->places[node] - folds->first_child[parent];

	index = backwards ? index - 1 : index + 1;
	return index < folds_children(folds, parent) ? folds_child(folds, parent, index) : node;
}

static uint32_t step_back(const struct folds *folds, uint32_t node)
{
	uint32_t before = folds_sibling(folds, node, true);

	if (before == node && node != folds->top)
		return parent_of(folds, node);
	while (folds_children(folds, before))
		before = folds_child(folds, before, folds_children(folds, before) - 1);
	return before;
}

/* Goes round to within, when all under that is done. */
static uint32_t step_within(const struct folds *folds, uint32_t node, uint32_t within)
{
	if (folds_children(folds, node))
		return folds_child(folds, node, 0);
	for (; node != within; node = parent_of(folds, node))
		if (folds_sibling(folds, node, false) != node)
			return folds_sibling(folds, node, false);
	return within;
}

uint32_t folds_step(const struct folds *folds, uint32_t node, bool backwards)
{
	return backwards ? step_back(folds, node) : step_within(folds, node, folds->top);
}

void folds_set_all(struct folds *folds, uint32_t node, bool open)
{
	uint32_t next = node;

	do {
		folds->is_open[next] = open;
		next = step_within(folds, next, node);
	} while (next != node);
}

void folds_fill(struct folds *folds, size_t rows)
{
	for (uint32_t best = folds->top; best != NO_IMAGE;) {
		folds->is_open[best] = true;
		folds_show(folds, best);
		best = NO_IMAGE;
		vector_each(row, &folds->rows)
			if (!folds->is_open[row->node] && folds_children(folds, row->node) &&
			    (best == NO_IMAGE || total_of(&folds->tree->metrics, row->node) >
							 total_of(&folds->tree->metrics, best)))
				best = row->node;
		if (best != NO_IMAGE && folds->rows.count + folds_children(folds, best) > rows)
			break;
	}
}

size_t folds_show(struct folds *folds, uint32_t node)
{
	AUTO_FREE VECTOR(struct fold_row) pending = { 0 };
	size_t found = 0;

	for (uint32_t above = node; above != folds->top;) {
		above = parent_of(folds, above);
		folds->is_open[above] = true;
	}
	folds->rows.count = 0;
	vector_push(&pending, (struct fold_row){ .node = folds->top });
	while (pending.count) {
		struct fold_row row = pending.items[--pending.count];
		size_t children = folds->is_open[row.node] ? folds_children(folds, row.node) : 0;
		uint32_t number = (uint32_t)folds->rows.count;

		found = row.node == node ? number : found;
		vector_push(&folds->rows, row);
		for (size_t i = children; i--;)
			vector_push(
				&pending,
				(struct fold_row){ .node = folds_child(folds, row.node, i),
						   .indent = row.indent + (children > 1),
						   .outer = row.has_siblings ? number : row.outer,
						   .has_siblings = children > 1,
						   .is_last = i + 1 == children });
	}
	return found;
}
