#include "tui/frame.h"

#include <sys/param.h>

#include "analysis/overhead/overhead.h"
#include "view/heading.h"

#define HEIGHT_FOR_TITLES 6
#define HEIGHT_FOR_ALL 12
#define MAX_MESSAGE_ROWS 4
#define CONTEXT_ROWS 2
#define NOTABLE_OVERHEAD 0.1

static const char *const tab_names[TAB_NONE] = { " 1 Tree ", " 2 Report ", " 3 Callers ",
						 " 4 Source ", " 5 Summary " };

/* How many rows each part has. A small screen gives them up in favour of the page's. */
struct parts {
	size_t tabs, title, titles, rows, detail, status;
};

static struct parts parts_for(const struct page *page)
{
	size_t height = terminal_height();
	bool has_titles = !page || page->tab < TAB_SUMMARY;
	struct parts parts = { .tabs = height >= HEIGHT_FOR_ALL,
			       .title = height >= HEIGHT_FOR_TITLES,
			       .titles = height >= HEIGHT_FOR_TITLES && has_titles,
			       .detail = height >= HEIGHT_FOR_ALL,
			       .status = height > 1 };

	parts.rows = MAX(height, 1) - parts.tabs - parts.title - parts.titles - parts.detail -
		     parts.status;
	return parts;
}

size_t frame_rows(const struct page *page)
{
	return parts_for(page).rows;
}

static void draw_overhead(const struct selection *selection, struct painter *painter)
{
	struct overhead overhead = overhead_of(selection);
	double share = (double)overhead.tracer_on_cpu / (double)(overhead.on_cpu ?: 1);

	if (share >= NOTABLE_OVERHEAD)
		draw_format(painter, selection->clock.compensates ? INK_CYAN : INK_YELLOW,
			    " %.0f%% %s ", 100 * share,
			    selection->clock.compensates ? "taken out" : "overhead");
}

static void draw_tabs(const struct page *page)
{
	const struct selection *selection = page->selection;
	const struct trace *trace = selection->trace;
	struct painter painter = painter_on_row(0, INK_PLAIN);
	const char *program = trace->run->command[0] ?: "";
	AUTO_FREE char *command = text_command(trace->run->command);
	AUTO_FREE char *filters = abridged_command(selection->filters);
	AUTO_CAVEATS losses = caveats_of(selection, ~LOSS_CAVEATS);

	for (enum tab tab = 0; tab < TAB_NONE; tab++)
		draw_text(&painter, tab_names[tab],
			  tab == page->tab ? INK_CYAN | INK_REVERSE | INK_BOLD : INK_PLAIN);
	if (losses.count)
		draw_text(&painter, "(warnings) ", INK_YELLOW | INK_BOLD);
	draw_overhead(selection, &painter);
	draw_text(&painter, selection->clock.cpu_only ? " CPU time " : "", INK_CYAN);
	draw_blanks(&painter, *filters != '\0');
	draw_text(&painter, filters, INK_CYAN);
	draw_blanks(&painter, 1);
	/* The program's folder would leave no room for its arguments. */
	draw_text(&painter, command + (*command == '\'' ? 0 : text_basename(program) - program),
		  INK_FAINT);
	if (trace_is_merged(trace))
		draw_format(&painter, INK_FAINT, " on %s", trace->run->host);
}

/* After a jump, the cursor goes to the middle. */
static void scroll_to_cursor(struct page *page, size_t rows)
{
	size_t context = MIN(CONTEXT_ROWS, (rows - 1) / 2), cursor = page->cursor;

	if (cursor + 1 < page->top || cursor > page->top + rows)
		page->top = cursor - MIN(cursor, rows / 2);
	else if (cursor < page->top + context)
		page->top = cursor - MIN(cursor, context);
	else if (cursor + context >= page->top + rows)
		page->top = cursor + context + 1 - rows;
	page->top = MIN(page->top, page->count - MIN(page->count, rows));
}

static void draw_page(struct page *page, struct parts parts, const char *sought)
{
	size_t row = parts.tabs;

	if (parts.tabs)
		draw_tabs(page);
	if (parts.title) {
		struct painter painter = painter_on_row(row++, INK_BOLD);

		draw_text(&painter, page->title, INK_PLAIN);
	}
	if (parts.titles) {
		struct painter painter = painter_on_row(row++, INK_BOLD);

		page->kind->draw_titles(page, &painter);
	}
	scroll_to_cursor(page, parts.rows);
	for (size_t i = page->top; i < MIN(page->count, page->top + parts.rows); i++) {
		struct painter painter =
			painter_on_row(row++, i == page->cursor ? INK_REVERSE : INK_PLAIN);

		painter.sought = sought;
		page->kind->draw_row(page, i, &painter);
		draw_rest(&painter);
	}
	if (parts.detail && page->count) {
		struct painter painter = painter_on_row(terminal_height() - 2, INK_PLAIN);

		page->kind->draw_detail(page, &painter);
	}
}

static void draw_status(const struct page *page, const char *typed)
{
	struct painter painter =
		painter_on_row(terminal_height() - 1, typed ? INK_PLAIN : INK_REVERSE);

	if (typed) {
		painter.skip = strlen(typed) + 2 - MIN(strlen(typed) + 2, painter.end);
		draw_text(&painter, "/", INK_BOLD);
		draw_text(&painter, typed, INK_PLAIN);
		draw_text(&painter, " ", INK_REVERSE);
		return;
	}

	AUTO_FREE char *place =
		text_format(" %s/%s ", count_text(MIN(page->cursor + 1, page->count)).text,
			    count_text(page->count).text);

	painter.end -= MIN(painter.end, strlen(place));
	draw_text(&painter, " ? help  ", INK_BOLD);
	draw_text(&painter, page->hints, INK_PLAIN);
	draw_rest(&painter);
	painter.column = painter.end;
	painter.end = terminal_width();
	draw_text(&painter, place, INK_PLAIN);
}

static size_t count_message_rows(const char *message)
{
	size_t rows = 0, max_rows = MIN(MAX_MESSAGE_ROWS, MAX(terminal_height() / 2, 1));

	for (; message && *message && rows < max_rows; rows++)
		message += wrap_length(message, terminal_width());
	return rows;
}

static void draw_message(const char *message, size_t first, size_t rows, unsigned ink)
{
	for (size_t i = 0; i < rows; i++) {
		size_t length =
			i + 1 < rows ? wrap_length(message, terminal_width()) : strlen(message);
		AUTO_FREE char *part = must(strndup(message, length));
		struct painter painter = painter_on_row(first + i, ink);

		draw_text(&painter, part, INK_PLAIN);
		draw_rest(&painter);
		message += length;
	}
}

void frame_show_progress(const char *text)
{
	draw_message(text, terminal_height() - MIN(terminal_height(), 2), 1, INK_CYAN);
	terminal_show();
}

void frame_show(struct page *page, const struct frame_texts *texts)
{
	struct parts parts = parts_for(page);
	size_t message_rows = count_message_rows(texts->message);

	terminal_erase();
	/* A message takes the detail's row, and then some of the page's. */
	if (message_rows) {
		parts.rows -= MIN(parts.rows - 1, message_rows - parts.detail);
		parts.detail = 0;
	}
	if (page->kind->fit)
		page->kind->fit(page);
	draw_page(page, parts, texts->sought);
	if (parts.status || texts->typed)
		draw_status(page, texts->typed);
	draw_message(texts->message, terminal_height() - parts.status - message_rows, message_rows,
		     INK_YELLOW | INK_BOLD);
	terminal_show();
}
