#include "tui/tree_rows.h"

#include <sys/param.h>

#include "view/graph.h"

#define INDENT 2
#define NAME_WIDTH 24 /* that scrolling sideways keeps for the cursor's name */
#define WIDTH_FOR_CALLS 64
#define WIDTH_FOR_SELF 100
#define WIDTH_FOR_SHARE 40

static bool is_sorted_by(const struct tree_page *tree, enum tree_order order)
{
	return tree->folds.order == order;
}

struct layout {
	bool has_share, has_self, has_calls, has_faults;
	size_t margin;
};

static struct layout layout_of(const struct tree_page *tree)
{
	size_t width = terminal_width();
	struct layout layout = {
		.has_share = width >= WIDTH_FOR_SHARE,
		.has_self = !tree->shape.is_reversed &&
			    (width >= WIDTH_FOR_SELF || is_sorted_by(tree, ORDER_SELF)),
		.has_calls = width >= WIDTH_FOR_CALLS || is_sorted_by(tree, ORDER_CALLS),
		.has_faults = width >= WIDTH_FOR_SELF && !tree->shape.is_reversed &&
			      fault_counter(tree->page.selection->trace),
	};

	layout.margin = TIME_WIDTH * (1 + layout.has_self) + SHARE_WIDTH * layout.has_share +
			COUNT_WIDTH * (layout.has_calls + layout.has_faults) + 2;
	return layout;
}

/* Scrolls sideways so that the cursor's name can be read, unless the user has since. */
void tree_rows_fit(struct page *page)
{
	struct tree_page *tree = (struct tree_page *)page;
	const struct fold_row *row = &tree->folds.rows.items[page->cursor];
	size_t width = terminal_width(), room = width - MIN(width, layout_of(tree).margin);
	size_t start = (size_t)row->indent * INDENT, slack = room - MIN(room, NAME_WIDTH);

	if (tree->followed == row->node && tree->followed_width == width)
		return;
	tree->followed = row->node;
	tree->followed_width = width;
	if (start < page->shift + MIN(slack, INDENT) || start > page->shift + slack)
		page->shift = start <= slack ? 0 : (start - slack * 3 / 4) / INDENT * INDENT;
}

void tree_rows_draw_titles(const struct page *page, struct painter *painter)
{
	const struct tree_page *tree = (const struct tree_page *)page;
	struct layout layout = layout_of(tree);
	bool is_self = tree->shape.is_reversed && !tree->shape.function;

	draw_title(painter, is_self ? "Self time" : "Total time", TIME_WIDTH,
		   is_sorted_by(tree, ORDER_TOTAL));
	if (layout.has_share)
		draw_title(painter, is_self ? "Self %" : "Total %", SHARE_WIDTH, false);
	if (layout.has_self)
		draw_title(painter, "Self time", TIME_WIDTH, is_sorted_by(tree, ORDER_SELF));
	if (layout.has_calls)
		draw_title(painter, "Calls", COUNT_WIDTH, is_sorted_by(tree, ORDER_CALLS));
	if (layout.has_faults)
		draw_title(painter, "Faults", COUNT_WIDTH, false);
	draw_blanks(painter, 1);
	draw_title(painter, "Function", 0, is_sorted_by(tree, ORDER_NAME));
	if (page->shift)
		draw_format(painter, INK_PLAIN, "  (scrolled %s columns)",
			    count_text(page->shift).text);
}

static void draw_figures(const struct tree_page *tree, uint32_t number, struct painter *painter)
{
	const struct metrics *metrics = &tree->paths.shown->metrics;
	struct layout layout = layout_of(tree);

	draw_time(painter, total_of(metrics, number),
		  is_within_error(metrics, FIGURE_TOTAL, number), TIME_WIDTH);
	if (layout.has_share)
		draw_share(painter, total_of(metrics, number), tree->paths.base_time);
	if (layout.has_self)
		draw_time(painter, self_of(metrics, number),
			  is_within_error(metrics, FIGURE_SELF, number), TIME_WIDTH);
	if (layout.has_calls && number && !calls_of(metrics, number) && total_of(metrics, number))
		draw_cell(painter, "-", COUNT_WIDTH, INK_FAINT);
	else if (layout.has_calls)
		draw_count(painter, number ? calls_of(metrics, number) : 1);
	if (layout.has_faults)
		draw_count(painter, metrics_get(metrics, METRIC_FAULTS, FIGURE_TOTAL, number));
	draw_blanks(painter, 2);
}

static void draw_guides(const struct folds *folds, const struct fold_row *row,
			struct painter *painter)
{
	size_t first = MIN(painter->skip / INDENT, row->indent);
	size_t count = MIN(row->indent - first, painter->end);
	AUTO_FREE bool *goes_on = NEW_ARRAY(bool, count);

	for (const struct fold_row *above = row; above->indent > first;
	     above = &folds->rows.items[above->outer])
		if (above->has_siblings && above->indent - first <= count)
			goes_on[above->indent - first - 1] = !above->is_last;
	painter->skip -= first * INDENT;
	for (size_t i = 0; i < count; i++) {
		bool is_own = row->has_siblings && first + i + 1 == row->indent;

		draw_text(painter,
			  is_own ? row->is_last ? glyph("└─", "`-") : glyph("├─", "|-") :
			  goes_on[i] ? glyph("│ ", "| ") :
				       "  ",
			  INK_FAINT);
	}
}

static void draw_marks(const struct tree_page *tree, uint32_t number, struct painter *painter)
{
	const struct node *node = node_of(tree, number);
	uint64_t recursive = metrics_get(&tree->paths.shown->metrics, METRIC_RECURSIVE_CALLS,
					 FIGURE_SELF, number);

	draw_text(painter,
		  node_marks_of(tree->page.selection, node,
				page_function(&tree->page, node->function))
			  .text,
		  INK_FAINT);
	if (recursive)
		draw_format(painter, INK_FAINT, " [%s recursive]", count_text(recursive).text);
	if (tree->is_cut[number])
		draw_text(painter, " [callers left out]", INK_FAINT);
}

void tree_rows_draw_row(const struct page *page, size_t number, struct painter *painter)
{
	const struct tree_page *tree = (const struct tree_page *)page;
	const struct fold_row *row = &tree->folds.rows.items[number];
	size_t start = (size_t)row->indent * INDENT;

	draw_figures(tree, row->node, painter);
	/* A row that starts to the left of the window is still worth reading. */
	painter->skip = number == page->cursor ? page->shift : MIN(page->shift, start);
	draw_guides(&tree->folds, row, painter);
	if (start < page->shift && number != page->cursor)
		draw_text(painter, glyph("«", "<"), INK_FAINT);
	draw_text(painter,
		  !folds_children(&tree->folds, row->node) ? glyph("· ", ". ") :
		  tree->folds.is_open[row->node]	   ? glyph("▾ ", "- ") :
							     glyph("▸ ", "+ "),
		  INK_CYAN);
	if (!row->node) {
		draw_text(painter, text_basename(page->selection->trace->run->command[0] ?: ""),
			  INK_BOLD);
		return;
	}
	draw_searched(painter, page_function(page, node_of(tree, row->node)->function)->label,
		      INK_PLAIN);
	draw_marks(tree, row->node, painter);
}

void tree_rows_draw_detail(const struct page *page, struct painter *painter)
{
	const struct tree_page *tree = (const struct tree_page *)page;
	const struct node *node = node_of(tree, node_at_cursor(page));
	size_t depth = 0;

	if (!node->function)
		return;
	for (const struct node *above = node; above->function; above = node_of(tree, above->parent))
		depth++;
	draw_text(painter, page_function(page, node->function)->label, INK_BOLD);
	draw_text(painter, ": ", INK_PLAIN);
	if (!tree->shape.is_reversed)
		draw_format(
			painter, INK_PLAIN, "self %s, ",
			duration_text(self_of(&tree->paths.shown->metrics, node_at_cursor(page)))
				.text);
	draw_format(painter, INK_PLAIN, "depth %s, ", count_text(depth).text);
	draw_origin(painter, page, node->function);
}
