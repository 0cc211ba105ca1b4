#include "view/comparing/diff_rows.h"

#include <math.h>

struct sorting {
	const struct diff *diff;
	int key;
};

bool diff_row_is_in(const struct diff_row *row, enum diff_subset subset)
{
	switch (subset) {
	case DIFF_REAL:
		return diff_row_is_real(row);
	case DIFF_NEW:
		return row->old_node == ABSENT_NODE;
	case DIFF_GONE:
		return row->new_node == ABSENT_NODE;
	default:
		return true;
	}
}

static bool has_changed(const struct diff_row *row)
{
	for (int measure = 0; measure < MEASURES; measure++)
		if (change_size(&row->of[measure]) != 0)
			return true;
	return row->old_node == ABSENT_NODE || row->new_node == ABSENT_NODE;
}

static double rank_of(const struct diff_row *row, int key)
{
	const struct change *change = &row->of[key < MEASURES ? key : key - DIFF_BY_PERCENT];
	double size = fabs(change_size(change));

	if (key < MEASURES || size == 0)
		return size;
	return change->old > 0 ? size / change->old : INFINITY;
}

/* Real changes come first, and then the larger, whichever their sign. */
static int by_rank(const void *left, const void *right, void *argument)
{
	const struct sorting *sorting = argument;
	const struct diff_row *a = &sorting->diff->rows.items[*(const uint32_t *)left];
	const struct diff_row *b = &sorting->diff->rows.items[*(const uint32_t *)right];
	int order = 0;

	if (sorting->key != DIFF_BY_NAME)
		order = COMPARE(diff_row_is_real(b), diff_row_is_real(a))		    ?:
				COMPARE(rank_of(b, sorting->key), rank_of(a, sorting->key)) ?:
				COMPARE(a->depth, b->depth);
	return order ?: strcmp(a->identity->name, b->identity->name) ?: COMPARE(a, b);
}

static void sort_rows(diff_order *order, const struct diff *diff, int key)
{
	if (order->count)
		qsort_r(order->items, order->count, sizeof(*order->items), by_rank,
			&(struct sorting){ diff, key });
}

static void add_callers(diff_order *order, const struct diff *diff)
{
	AUTO_FREE bool *listed = NEW_ARRAY(bool, diff->rows.count);

	listed[0] = true;
	vector_each(row, order)
		listed[*row] = true;
	for (size_t i = 0; i < order->count; i++) {
		uint32_t parent = diff->rows.items[order->items[i]].parent;

		if (!listed[parent])
			vector_push(order, parent);
		listed[parent] = true;
	}
}

/* Siblings keep their order. */
static void arrange_as_tree(diff_order *order, const struct diff *diff)
{
	struct family {
		uint32_t first_child, next_sibling;
	};
	AUTO_FREE struct family *families = NEW_ARRAY(struct family, diff->rows.count);

	while (order->count) {
		uint32_t row = order->items[--order->count];
		struct family *parent = &families[diff->rows.items[row].parent];

		families[row].next_sibling = parent->first_child;
		parent->first_child = row;
	}
	for (uint32_t row = families[0].first_child; row;) {
		vector_push(order, row);
		if (families[row].first_child) {
			row = families[row].first_child;
			continue;
		}
		while (row && !families[row].next_sibling)
			row = diff->rows.items[row].parent;
		row = families[row].next_sibling;
	}
}

void choose_diff_rows(diff_order *order, const struct diff *diff, const struct diff_style *style)
{
	for (uint32_t i = 1; i < diff->rows.count; i++)
		if (diff_row_is_in(&diff->rows.items[i], style->only) &&
		    (!style->hides_unchanged || has_changed(&diff->rows.items[i])))
			vector_push(order, i);
	if (style->top && order->count > style->top) {
		sort_rows(order, diff, style->key == DIFF_BY_NAME ? MEASURE_TOTAL : style->key);
		order->count = style->top;
	}
	add_callers(order, diff);
	sort_rows(order, diff, style->key);
	arrange_as_tree(order, diff);
}

size_t diff_path_names(const struct diff *diff, const struct diff_row *row,
		       const char *names[MAX_NAMES_IN_PATH + 1])
{
	size_t count = 0;

	for (; row->identity && count < MAX_NAMES_IN_PATH; row = &diff->rows.items[row->parent])
		names[count++] = row->identity->name;
	if (row->identity)
		names[count++] = "...";
	return count;
}

char *diff_path_text(const struct diff *diff, const struct diff_row *row)
{
	const char *names[MAX_NAMES_IN_PATH + 1];
	byte_buffer text = { 0 };

	for (size_t count = diff_path_names(diff, row, names); count--;) {
		put_bytes(&text, names[count], strlen(names[count]));
		put_bytes(&text, ";", count > 0);
	}
	vector_push(&text, '\0');
	return (char *)text.items;
}
