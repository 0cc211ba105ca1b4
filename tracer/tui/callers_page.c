/* A function between its callers and its callees, by call site. */
#include <sys/param.h>

#include "tui/page.h"
#include "view/callers.h"

#define WIDTH_FOR_CALLS 60
#define WIDEST_ALIGNED_NAME 40

/* A heading, a caller or callee, or with neither the row of self time. */
struct callers_row {
	const char *heading;
	const struct call_edge *arc;
};

struct callers_page {
	struct page page;
	struct callers_style style;
	struct callers callers;
	VECTOR(struct callers_row) rows;
	struct callers_entry entry;
	size_t name_width;
};

static const struct callers_row *row_of(const struct page *page, size_t row)
{
	return &((const struct callers_page *)page)->rows.items[row];
}

static uint32_t function_at(const struct page *page, size_t row)
{
	return row_of(page, row)->arc ? row_of(page, row)->arc->function : 0;
}

static void draw_titles(const struct page *page, struct painter *painter)
{
	enum arc_order order = ((const struct callers_page *)page)->style.order;

	draw_title(painter, "Time", TIME_WIDTH, order == ARCS_BY_TIME);
	draw_title(painter, "Time %", SHARE_WIDTH, false);
	if (terminal_width() >= WIDTH_FOR_CALLS)
		draw_title(painter, "Calls", COUNT_WIDTH, order == ARCS_BY_CALLS);
	draw_blanks(painter, 1);
	draw_title(painter, "Function", 0, order == ARCS_BY_NAME);
	draw_text(painter, ",", INK_PLAIN);
	draw_title(painter, "call site", 0, order == ARCS_BY_SITE);
}

static void draw_row(const struct page *page, size_t number, struct painter *painter)
{
	const struct callers_page *list = (const struct callers_page *)page;
	const struct callers_row *row = row_of(page, number);

	if (row->heading) {
		draw_text(painter, row->heading, INK_BOLD | INK_CYAN);
		return;
	}

	uint64_t time = row->arc ? row->arc->time : list->entry.self;

	draw_time(painter, time, false, TIME_WIDTH);
	draw_share(painter, time, list->entry.total);
	if (terminal_width() >= WIDTH_FOR_CALLS)
		draw_cell(painter, row->arc ? count_text(row->arc->calls).text : "", COUNT_WIDTH,
			  INK_PLAIN);
	draw_blanks(painter, 2);
	painter->skip = page->shift;
	if (!row->arc) {
		draw_text(painter, "<self>", INK_FAINT);
		return;
	}

	const char *label = arc_label(&list->callers, row->arc);
	AUTO_FREE char *site = arc_site(&list->callers, row->arc);
	size_t width = MIN(list->name_width, terminal_width() / 3);

	draw_searched(painter, label, INK_PLAIN);
	draw_blanks(painter, 2 + width - MIN(width, strlen(label)));
	draw_text(painter, text_basename(site), INK_FAINT);
}

static void draw_detail(const struct page *page, struct painter *painter)
{
	const struct callers_page *list = (const struct callers_page *)page;
	const struct call_edge *arc = row_of(page, page->cursor)->arc;

	if (!arc) {
		draw_origin(painter, page, page->subject);
		return;
	}

	AUTO_FREE char *site = arc_site(&list->callers, arc);

	if (arc->with_nested != arc->time)
		draw_format(painter, INK_PLAIN, "%s with nested calls, at ",
			    duration_text(arc->with_nested).text);
	else
		draw_text(painter, "Called at ", INK_PLAIN);
	draw_path(painter, site);
}

static void add_rows(struct callers_page *list, struct arc_range rows)
{
	for (const struct call_edge *arc = rows.first; arc < rows.end; arc++) {
		vector_push(&list->rows, (struct callers_row){ NULL, arc });
		list->name_width = MAX(list->name_width, MIN(strlen(arc_label(&list->callers, arc)),
							     WIDEST_ALIGNED_NAME));
	}
}

static void make_rows(struct callers_page *list)
{
	list->rows.count = 0;
	vector_push(&list->rows, (struct callers_row){ "Callers", NULL });
	add_rows(list, list->entry.callers);
	vector_push(&list->rows, (struct callers_row){ "Callees", NULL });
	vector_push(&list->rows, (struct callers_row){ 0 });
	add_rows(list, list->entry.callees);
	list->page.count = list->rows.count;
	list->page.cursor = 0;
}

static bool press(struct page *page, int key)
{
	struct callers_page *list = (struct callers_page *)page;
	const unsigned orders = ARCS_BY_SITE + 1;

	if (key != 's' && key != 'S')
		return false;
	list->style.order = (list->style.order + (key == 's' ? 1 : orders - 1)) % orders;
	callers_sort(&list->callers);
	make_rows(list);
	return true;
}

static void deinit(struct page *page)
{
	struct callers_page *list = (struct callers_page *)page;

	callers_deinit(&list->callers);
	vector_deinit(&list->rows);
}

static const struct page_kind kind = { .draw_titles = draw_titles,
				       .draw_row = draw_row,
				       .draw_detail = draw_detail,
				       .press = press,
				       .function_at = function_at,
				       .deinit = deinit };

static void warn_of_obstacles(const struct callers *callers)
{
	for (size_t i = 1; i < callers->selection->trace->modules.count; i++) {
		const struct image *image = callers->edges.images.by_module[i];

		if (image && image->obstacle)
			warning("some call sites have no line: %s", image->obstacle);
	}
}

struct page *callers_page_create(const struct selection *selection, uint32_t function)
{
	struct callers_page *list = NEW(struct callers_page);

	list->page = (struct page){ .kind = &kind,
				    .tab = TAB_CALLERS,
				    .selection = selection,
				    .subject = function,
				    .hints = "Enter follow  s sort  a source  Backspace back" };
	list->style.function = page_function(&list->page, function)->label;
	if (!callers_init(&list->callers, selection, &list->style)) {
		page_destroy(&list->page);
		return NULL;
	}
	while (callers_next_entry(&list->callers, &list->entry) &&
	       list->entry.function != page_function(&list->page, function))
		continue;
	list->page.title = text_format("%s: %s, total %s, self %s", list->style.function,
				       counted(list->entry.calls, "call").text,
				       duration_text(list->entry.total).text,
				       duration_text(list->entry.self).text);
	warn_of_obstacles(&list->callers);
	make_rows(list);
	return &list->page;
}
