/* A page is a list of rows with a cursor. Each kind starts its own structure with a struct page. */
#pragma once

#include "analysis/source/listings.h"
#include "tui/painter.h"

/* In the order of their keys. */
enum tab {
	TAB_TREE,
	TAB_REPORT,
	TAB_CALLERS,
	TAB_SOURCE,
	TAB_SUMMARY,
	TAB_NONE,
};

struct page {
	const struct page_kind *kind;
	enum tab tab;
	const struct selection *selection;
	uint32_t subject; /* the function that it is all about; or 0 */
	char *title;
	const char *hints; /* its most useful keys */
	size_t count, cursor;
	size_t top, shift; /* how far it has scrolled: down, and sideways */
};

/* A page may leave out fit, and the members from row_matches to go_to. */
struct page_kind {
	void (*fit)(struct page *page); /* before drawing, since the screen may have changed */
	void (*draw_titles)(const struct page *page, struct painter *painter);
	void (*draw_row)(const struct page *page, size_t row, struct painter *painter);
	/* More about the cursor's row. */
	void (*draw_detail)(const struct page *page, struct painter *painter);
	bool (*press)(struct page *page, int press); /* false leaves it to the common keys */

	uint32_t (*function_at)(const struct page *page, size_t row); /* or 0 */
	bool (*row_matches)(const struct page *page, size_t row, const char *sought);
	/* A page with rows out of sight has this in place of row_matches. See page_search. */
	bool (*search)(struct page *page, const char *sought, bool backwards);

	/* Moves to the function's row, if it has one. */
	bool (*choose)(struct page *page, uint32_t function);
	/* To come back to the cursor's row after the rows have changed. The default is `choose`. */
	uint32_t (*bookmark)(const struct page *page);
	void (*go_to)(struct page *page, uint32_t bookmark);
	void (*deinit)(struct page *page);
};

void page_destroy(struct page *page);

/* The function of the cursor's row, or else the page's subject. */
uint32_t page_chosen(const struct page *page);

/* Moves to the next match, going round the end. False if there is none. */
bool page_search(struct page *page, const char *sought, bool backwards);

static inline const struct logical_function *page_function(const struct page *page,
							   uint32_t function)
{
	return &page->selection->names.functions.items[function];
}

#define TIME_WIDTH 12
#define SHARE_WIDTH 8
#define COUNT_WIDTH 11

/* A doubtful time is within the calibration's error. Its mark goes where the blank would. */
void draw_time(struct painter *painter, uint64_t ns, bool is_doubtful, size_t width);
void draw_share(struct painter *painter, uint64_t part, uint64_t whole);
void draw_count(struct painter *painter, uint64_t count);
void draw_title(struct painter *painter, const char *title, size_t width, bool is_sorted);

/* Draws the function's file and line, or else its module. */
void draw_origin(struct painter *painter, const struct page *page, uint32_t function);

struct tree_shape {
	uint32_t function; /* at the top; 0 for all */
	bool is_reversed, is_merged;
};

/* If one of these cannot make its page, it logs why and returns NULL. */
struct page *tree_page_create(const struct selection *selection, struct tree_shape shape,
			      size_t rows);
struct tree_shape tree_page_shape(const struct page *page);
struct page *report_page_create(const struct selection *selection);
struct page *callers_page_create(const struct selection *selection, uint32_t function);
struct page *source_page_create(const struct selection *selection, uint32_t function,
				const source_map *maps, bool disassembles);
struct page *summary_page_create(const struct selection *selection);
struct page *help_page_create(const struct selection *selection);
