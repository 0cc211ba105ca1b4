#include "tui/page.h"

#include "view/heading.h"

void page_destroy(struct page *page)
{
	if (!page)
		return;
	page->kind->deinit(page);
	free(page->title);
	free(page);
}

uint32_t page_chosen(const struct page *page)
{
	return (page->count ? page->kind->function_at(page, page->cursor) : 0) ?: page->subject;
}

static bool row_matches(const struct page *page, size_t row, const char *sought)
{
	if (page->kind->row_matches)
		return page->kind->row_matches(page, row, sought);

	uint32_t function = page->kind->function_at(page, row);

	return function && find_sought(page_function(page, function)->label, sought);
}

bool page_search(struct page *page, const char *sought, bool backwards)
{
	if (page->kind->search)
		return page->kind->search(page, sought, backwards);
	for (size_t step = 1; step <= page->count; step++) {
		size_t row = (page->cursor + (backwards ? page->count - step : step)) % page->count;

		if (row_matches(page, row, sought)) {
			page->cursor = row;
			return true;
		}
	}
	return false;
}

void draw_time(struct painter *painter, uint64_t ns, bool is_doubtful, size_t width)
{
	char text[DURATION_WIDTH + 1] = { 0 };

	duration_write(text, ns);
	draw_cell(painter, text, width - 1, INK_PLAIN);
	draw_text(painter, is_doubtful ? WITHIN_ERROR_MARK : " ", INK_PLAIN);
}

void draw_share(struct painter *painter, uint64_t part, uint64_t whole)
{
	draw_cell(painter, share_text(part, whole).text, SHARE_WIDTH, ink_of_share(part, whole));
}

void draw_count(struct painter *painter, uint64_t count)
{
	draw_cell(painter, count_text(count).text, COUNT_WIDTH, INK_PLAIN);
}

void draw_title(struct painter *painter, const char *title, size_t width, bool is_sorted)
{
	bool is_time = width == TIME_WIDTH;

	draw_cell(painter, title, width - is_time,
		  is_sorted ? INK_CYAN | INK_UNDERLINE : INK_PLAIN);
	draw_blanks(painter, is_time);
}

void draw_origin(struct painter *painter, const struct page *page, uint32_t function)
{
	AUTO_FREE char *source =
		definition_text(page->selection->trace, page_function(page, function));

	draw_path(painter, source ?: text_basename(page_function(page, function)->module));
}
