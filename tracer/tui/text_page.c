#include "tui/text_page.h"

#include <sys/param.h>

#define HANGING_INDENT 4

struct text_line {
	char *text; /* without its styles */
	size_t first_span, spans;
	struct transcript_mark mark;
};

struct span {
	size_t end; /* in the line */
	unsigned ink;
};

/* A line, or a part of one that is wrapped. */
struct text_row {
	size_t line, start, end;
	size_t titles; /* the line that has those of its columns, plus 1; or 0 */
};

struct text_page {
	struct page page;
	struct transcript transcript;
	VECTOR(struct text_line) lines;
	VECTOR(struct span) spans;
	VECTOR(struct text_row) rows;
	size_t width; /* that the rows were made for */
	bool is_prose;
};

/* Reads the numbers of a style such as "\033[1;31m", and returns what follows it. */
static char *read_style(char *at, unsigned *ink)
{
	for (at++; *at == '[' || *at == ';';) {
		unsigned long number = strtoul(at + 1, &at, 10);

		*ink = !number	   ? INK_PLAIN :
		       number == 1 ? *ink | INK_BOLD :
		       number == 2 ? *ink | INK_FAINT :
				     (*ink & ~INK_COLORS) | (number % 10 * INK_RED & INK_COLORS);
	}
	return at + (*at == 'm');
}

/* Takes the styles out of a line, in place. Returns the start of the next line. */
static char *add_line(struct text_page *text, char *start)
{
	struct text_line line = { .text = start, .first_span = text->spans.count };
	char *from = start, *to = start;
	unsigned ink = INK_PLAIN;

	/* Where all is prose, the marks of a comment are only noise. */
	if (text->is_prose && *from == '#')
		from += 1 + (from[1] == ' ');
	for (;;) {
		size_t length = strcspn(from, "\033\n");

		memmove(to, from, length);
		from += length;
		to += length;
		vector_push(&text->spans, (struct span){ (size_t)(to - start), ink });
		line.spans++;
		if (*from != '\033')
			break;
		from = read_style(from, &ink);
	}
	from += *from == '\n';
	*to = '\0';
	vector_push(&text->lines, line);
	return from;
}

static void read_lines(struct text_page *text)
{
	char *all = (char *)text->transcript.text.items;
	size_t mark = 0;

	for (char *next = all; *next;) {
		next = add_line(text, next);
		for (; mark < text->transcript.marks.count &&
		       all + text->transcript.marks.items[mark].offset < next;
		     mark++)
			vector_last(&text->lines).mark = text->transcript.marks.items[mark];
	}
}

static void fit(struct page *page)
{
	struct text_page *text = (struct text_page *)page;
	size_t width = MAX(terminal_width(), 2 * HANGING_INDENT);
	size_t chosen = text->rows.count ? text->rows.items[page->cursor].line : 0;

	if (text->width == width)
		return;
	text->width = width;
	text->rows.count = 0;
	for (size_t i = 0, titles = 0; i < text->lines.count; i++) {
		const char *line = text->lines.items[i].text;
		size_t end = 0;

		if (text->lines.items[i].mark.is_titles) {
			titles = i + 1;
			continue;
		}
		if (i == chosen)
			page->cursor = text->rows.count;
		do {
			size_t start = end;

			end += text->is_prose || *line == '#' ?
				       wrap_length(line + start,
						   width - (start ? HANGING_INDENT : 0)) :
				       strlen(line);
			vector_push(&text->rows, (struct text_row){ i, start, end, titles });
		} while (line[end]);
	}
	page->count = text->rows.count;
}

static const struct text_line *line_at(const struct page *page, size_t row)
{
	const struct text_page *text = (const struct text_page *)page;

	return &text->lines.items[text->rows.items[row].line];
}

static void draw_row(const struct page *page, size_t number, struct painter *painter)
{
	const struct text_page *text = (const struct text_page *)page;
	const struct text_row *row = &text->rows.items[number];
	const struct text_line *line = line_at(page, number);
	size_t at = row->start;

	painter->skip = page->shift;
	draw_blanks(painter, at ? HANGING_INDENT : 0);
	for (size_t i = 0; i < line->spans; i++) {
		const struct span *span = &text->spans.items[line->first_span + i];
		size_t end = MIN(span->end, row->end);

		if (end <= at)
			continue;

		AUTO_FREE char *part = must(strndup(line->text + at, end - at));

		draw_searched(painter, part, span->ink);
		at = end;
	}
}

/* The titles stay above the rows. At a function's heading, they are those of its listing. */
static void draw_titles(const struct page *page, struct painter *painter)
{
	const struct text_page *text = (const struct text_page *)page;
	size_t titles = 0;

	for (size_t row = page->cursor; row < page->count && !titles; row++)
		titles = text->rows.items[row].titles;
	painter->skip = page->shift;
	draw_text(painter, titles ? text->lines.items[titles - 1].text : "", INK_PLAIN);
}

static uint32_t function_at(const struct page *page, size_t row)
{
	return line_at(page, row)->mark.function;
}

static void draw_detail(const struct page *page, struct painter *painter)
{
	uint32_t function = function_at(page, page->cursor);

	if (function) {
		draw_text(painter, "Enter goes on to ", INK_PLAIN);
		draw_text(painter, page_function(page, function)->label, INK_BOLD);
	}
}

static bool row_matches(const struct page *page, size_t row, const char *sought)
{
	return !((const struct text_page *)page)->rows.items[row].start &&
	       find_sought(line_at(page, row)->text, sought);
}

/* To the next cooler line; from the coolest or a cold one, to the hottest. */
static void go_to_next_hottest(struct page *page)
{
	uint64_t here = page->count ? line_at(page, page->cursor)->mark.heat : 0;
	uint64_t top_heat = 0, next_heat = 0;
	size_t hottest = page->cursor, cooler = 0;

	for (size_t row = 0; row < page->count; row++) {
		uint64_t heat = line_at(page, row)->mark.heat;

		if (heat > top_heat) {
			top_heat = heat;
			hottest = row;
		}
		if (heat > next_heat && (heat < here || (heat == here && row > page->cursor))) {
			next_heat = heat;
			cooler = row;
		}
	}
	page->cursor = next_heat ? cooler : hottest;
}

static bool press(struct page *page, int key)
{
	if (key != 'H' && key != '*')
		return false;
	go_to_next_hottest(page);
	return true;
}

static void deinit(struct page *page)
{
	struct text_page *text = (struct text_page *)page;

	transcript_deinit(&text->transcript);
	vector_deinit(&text->lines);
	vector_deinit(&text->spans);
	vector_deinit(&text->rows);
}

static const struct page_kind kind = { .fit = fit,
				       .draw_titles = draw_titles,
				       .draw_row = draw_row,
				       .draw_detail = draw_detail,
				       .press = press,
				       .function_at = function_at,
				       .row_matches = row_matches,
				       .deinit = deinit };

struct page *text_page_create(struct page model, struct transcript *transcript, bool is_prose)
{
	struct text_page *text = NEW(struct text_page);

	*text = (struct text_page){ .page = model,
				    .transcript = *transcript,
				    .is_prose = is_prose };
	text->page.kind = &kind;
	text->page.count = 0;
	read_lines(text);
	fit(&text->page);
	go_to_next_hottest(&text->page);
	return &text->page;
}
