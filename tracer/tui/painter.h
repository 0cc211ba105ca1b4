/*
 * Writes one row of the screen from left to right. Any text is safe: what the terminal cannot show
 * becomes an escape, and what does not fit is cut off with a mark.
 */
#pragma once

#include "output/phrase.h"
#include "tui/terminal.h"

struct row_pen {
	size_t row, column;
	size_t end; /* the first column that is not its own */
	size_t skip; /* how many of the next columns have scrolled out of sight */
	unsigned ink; /* added to that of all text */
	const char *sought; /* is made to stand out; or NULL */
};

struct row_pen pen_on_row(size_t row, unsigned ink);

void draw_text(struct row_pen *pen, const char *text, unsigned ink);
PRINTF_LIKE(3) void draw_format(struct row_pen *pen, unsigned ink, const char *format, ...);
void draw_blanks(struct row_pen *pen, size_t count);

/* For text that a search looks in. */
void draw_searched(struct row_pen *pen, const char *text, unsigned ink);

/* Aligned to the right of width columns, and after at least one blank. */
void draw_cell(struct row_pen *pen, const char *text, size_t width, unsigned ink);

/* Leaves out as many folders from its start as it must to fit. */
void draw_path(struct row_pen *pen, const char *path);

/* Blanks up to the end. */
void draw_rest(struct row_pen *pen);

/* The colour for a share of the time. */
unsigned ink_of_share(uint64_t part, uint64_t whole);

/* Where sought first occurs, or NULL. Case counts only if sought has a capital. */
const char *find_sought(const char *text, const char *sought);

/* How many bytes of the text go on a row of that width. It breaks after a blank if it can. */
size_t wrap_length(const char *text, size_t width);

static inline const char *glyph(const char *unicode, const char *ascii)
{
	return terminal_has_unicode() ? unicode : ascii;
}
