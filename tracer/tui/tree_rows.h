/* The call tree's page, and how it is drawn. tree_page.c makes it and takes its keys. */
#pragma once

#include "analysis/profile/paths.h"
#include "tui/folds.h"
#include "tui/page.h"

struct tree_page {
	struct page page;
	struct tree_shape shape;
	struct paths paths;
	struct folds folds;
	bool *is_cut; /* by node of a reversed tree: its callers were not worked out */
	size_t order; /* its place among those that the keys go through */
	uint32_t followed; /* the node that the page last scrolled sideways for */
	size_t followed_width;
};

static inline const struct node *node_of(const struct tree_page *tree, uint32_t node)
{
	return &tree->paths.shown->nodes.items[node];
}

static inline uint32_t node_at_cursor(const struct page *page)
{
	return ((const struct tree_page *)page)->folds.rows.items[page->cursor].node;
}

/* As in struct page_kind. */
void tree_rows_fit(struct page *page);
void tree_rows_draw_titles(const struct page *page, struct painter *painter);
void tree_rows_draw_row(const struct page *page, size_t number, struct painter *painter);
void tree_rows_draw_detail(const struct page *page, struct painter *painter);
