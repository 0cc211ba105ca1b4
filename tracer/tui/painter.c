#include "tui/painter.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#define HOT_PERCENT 20
#define WARM_PERCENT 5
#define PLUS_MINUS 0xb1
#define ELLIPSIS 0x2026

/* One character as it is shown: as itself, or else as an escape. */
struct shape {
	size_t length; /* in the text */
	size_t width;
	uint32_t code;
	char escape[12];
};

static struct shape shape_of(const char *text)
{
	struct shape shape = { 0 };

	shape.length = text_decode(text, &shape.code);

	bool is_showable = shape.length && !text_acts_on_terminal(shape.code) &&
			   (shape.code < 0x80 || terminal_has_unicode());
	int width = is_showable ? wcwidth((wchar_t)shape.code) : -1;

	if (width >= 0) {
		shape.width = (size_t)width;
		return shape;
	}
	if (shape.length <= 1)
		snprintf(shape.escape, sizeof(shape.escape), "\\x%02x", (uint8_t)*text);
	else if (shape.code == PLUS_MINUS)
		snprintf(shape.escape, sizeof(shape.escape), "+-");
	else
		snprintf(shape.escape, sizeof(shape.escape),
			 shape.code > 0xffff ? "\\U%08x" : "\\u%04x", shape.code);
	shape.length = shape.length ?: 1;
	shape.width = strlen(shape.escape);
	return shape;
}

struct painter painter_on_row(size_t row, unsigned ink)
{
	return (struct painter){ .row = row, .end = terminal_width(), .ink = ink };
}

static void put(struct painter *painter, uint32_t code, size_t width, unsigned ink)
{
	/* In a reversed row, a colour would be a patch of background. */
	ink = painter->ink & INK_REVERSE ? painter->ink ^ (ink & (INK_BOLD | INK_REVERSE)) :
					   painter->ink | ink;
	if (painter->skip >= width && painter->skip) {
		painter->skip -= width;
		return;
	}
	if (painter->skip) {
		/* Half of a wide character. */
		painter->skip = 0;
		code = ' ';
		width = 1;
	}
	if (painter->column + width <= painter->end) {
		/* A combining mark joins the character before it. */
		if (width || (painter->column && painter->column < painter->end))
			terminal_put(painter->row, painter->column, (wchar_t)code, ink);
	} else if (painter->column <= painter->end && painter->end) {
		terminal_put(painter->row, painter->end - 1,
			     terminal_has_unicode() ? ELLIPSIS : '>', ink);
	}
	painter->column += width;
}

static void draw_part(struct painter *painter, const char *text, const char *end, unsigned ink)
{
	while (text < end && painter->column <= painter->end) {
		struct shape shape = shape_of(text);

		if (!*shape.escape)
			put(painter, shape.code, shape.width, ink);
		for (const char *letter = shape.escape; *letter; letter++)
			put(painter, (uint8_t)*letter, 1, ink);
		text += shape.length;
	}
}

void draw_text(struct painter *painter, const char *text, unsigned ink)
{
	draw_part(painter, text, text + strlen(text), ink);
}

void draw_format(struct painter *painter, unsigned ink, const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	draw_text(painter, text, ink);
}

void draw_searched(struct painter *painter, const char *text, unsigned ink)
{
	for (const char *found; painter->sought && (found = find_sought(text, painter->sought));) {
		draw_part(painter, text, found, ink);
		text = found + strlen(painter->sought);
		draw_part(painter, found, text, INK_YELLOW | INK_REVERSE);
	}
	draw_text(painter, text, ink);
}

void draw_blanks(struct painter *painter, size_t count)
{
	for (; count && painter->column < painter->end; count--)
		put(painter, ' ', 1, INK_PLAIN);
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text += shape_of(text).length)
		width += shape_of(text).width;
	return width;
}

void draw_path(struct painter *painter, const char *path)
{
	const char *rest = path, *dots = glyph("…", "...");
	size_t width = width_of(path);

	for (const char *next;
	     *rest && (next = strchr(rest + 1, '/')) &&
	     painter->column + width + (rest > path) * width_of(dots) > painter->end;)
		for (; rest < next; rest += shape_of(rest).length)
			width -= shape_of(rest).width;
	draw_text(painter, rest > path ? dots : "", INK_PLAIN);
	draw_text(painter, rest, INK_PLAIN);
}

void draw_cell(struct painter *painter, const char *text, size_t width, unsigned ink)
{
	size_t used = width_of(text);

	draw_blanks(painter, used < width ? width - used : 1);
	draw_text(painter, text, ink);
}

void draw_rest(struct painter *painter)
{
	painter->skip = 0;
	draw_blanks(painter, painter->end);
}

unsigned ink_of_share(uint64_t part, uint64_t whole)
{
	return !part				    ? INK_PLAIN :
	       part >= whole / (100 / HOT_PERCENT)  ? INK_RED :
	       part >= whole / (100 / WARM_PERCENT) ? INK_YELLOW :
						      INK_PLAIN;
}

const char *find_sought(const char *text, const char *sought)
{
	if (!*sought)
		return NULL;
	return strpbrk(sought, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") ? strstr(text, sought) :
							       strcasestr(text, sought);
}

size_t wrap_length(const char *text, size_t width)
{
	size_t length = 0, used = 0, words = 0;

	while (text[length]) {
		struct shape shape = shape_of(text + length);

		used += shape.width;
		if (used > width && length)
			return words > length / 3 ? words : length;
		length += shape.length;
		words = shape.code == ' ' ? length : words;
	}
	return length;
}
