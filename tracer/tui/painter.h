/*
 * Writes one row of the screen from left to right. Any text is safe: what the terminal cannot show
 * becomes an escape, and what does not fit is cut off with a mark.
 */
#pragma once

#include "output/phrase.h"
#include "tui/terminal.h"

struct painter {
	size_t row, column;
	size_t end; /* the first column that is not its own */
	size_t skip; /* how many of the next columns have scrolled out of sight */
	unsigned ink; /* added to that of all text */
	const char *sought; /* is made to stand out; or NULL */
};

struct painter painter_on_row(size_t row, unsigned ink);

void draw_text(struct painter *painter, const char *text, unsigned ink);
PRINTF_LIKE(3) void draw_format(struct painter *painter, unsigned ink, const char *format, ...);
void draw_blanks(struct painter *painter, size_t count);

/* For text that a search looks in. */
void draw_searched(struct painter *painter, const char *text, unsigned ink);

/* Aligned to the right of width columns, and after at least one blank. */
void draw_cell(struct painter *painter, const char *text, size_t width, unsigned ink);

/* Leaves out as many folders from its start as it must to fit. */
void draw_path(struct painter *painter, const char *path);

/* Blanks up to the end. */
void draw_rest(struct painter *painter);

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
