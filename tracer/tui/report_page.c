/* The table of functions, with one set of columns at a time. */
#include <sys/param.h>

#include "tui/page.h"
#include "view/heading.h"
#include "view/report_rows.h"

#define NAME_WIDTH 24
#define PERCENTILES (FIELD(TOTAL_P50) | FIELD(TOTAL_P90) | FIELD(TOTAL_P99))
#define PER_CALL (FIELD(TOTAL_AVG) | FIELD(TOTAL_MIN) | FIELD(TOTAL_MAX))

/* The key f goes through these, and then to a set of all the fields that they lack. */
static const uint64_t field_sets[] = {
	FIELD(TOTAL) | FIELD(SELF) | TWIN_FIELDS(PERCENT) | FIELD(CALLS),
	PER_CALL | FIELD(CALLS),
	PER_CALL << REPORT_SELF | FIELD(CALLS),
	PERCENTILES | FIELD(CALLS),
	FIELD(TOTAL_CPU) | FIELD(TOTAL_BLOCKED) | FIELD(TOTAL_PREEMPTED) | FIELD(CALLS),
	FIELD(SAMPLES) | FIELD(COUNT) | FIELD(COUNT_PERCENT) | FIELD(TOTAL_FAULTS) |
		FIELD(SELF_FAULTS),
	TWIN_FIELDS(SPREAD) | FIELD(CALLS_SPREAD) | FIELD(CALLS),
};

struct report_page {
	struct page page;
	struct report_style style;
	struct report report;
	size_t set;
};

static const struct report_row *row_of(const struct page *page, size_t row)
{
	return &((const struct report_page *)page)->report.rows.items[row];
}

static uint32_t function_at(const struct page *page, size_t row)
{
	return (uint32_t)(row_of(page, row)->function - page_function(page, 0));
}

static bool choose(struct page *page, uint32_t function)
{
	for (size_t row = 0; row < page->count; row++) {
		if (function_at(page, row) == function) {
			page->cursor = row;
			return true;
		}
	}
	return false;
}

static int key_of(const struct report_page *table)
{
	return table->style.keys[0];
}

static size_t width_of(int field)
{
	const struct column column = report_column(field);

	return column_width(&column) +
	       (column.type == COLUMN_DURATION ? TIME_WIDTH - DURATION_WIDTH : 1);
}

/* The fields that leave room for the names, and the sort key in any case. */
static uint64_t fitting_fields(const struct report_page *table)
{
	uint64_t fields = key_of(table) == REPORT_NAME ? 0 : 1ULL << key_of(table);
	size_t used = NAME_WIDTH + (fields ? width_of(key_of(table)) : 0);

	for (int field = 0; field < REPORT_NAME; field++) {
		if (table->style.fields & ~fields & 1ULL << field &&
		    (used += width_of(field)) <= terminal_width())
			fields |= 1ULL << field;
	}
	return fields;
}

static void draw_titles(const struct page *page, struct painter *painter)
{
	const struct report_page *table = (const struct report_page *)page;

	for (uint64_t fields = fitting_fields(table); fields; fields &= fields - 1) {
		int field = __builtin_ctzll(fields);

		draw_title(painter, report_fields[field].title, width_of(field),
			   field == key_of(table));
	}
	draw_blanks(painter, 1);
	draw_title(painter, "Function", 0, key_of(table) == REPORT_NAME);
}

static void draw_figure(const struct report *report, const struct report_row *row, int field,
			struct painter *painter)
{
	const struct cell cell = report_cell(report, row, field);
	const enum column_type type = report_fields[field].type;

	if (cell.is_missing)
		draw_cell(painter, "-", width_of(field), INK_FAINT);
	else if (type == COLUMN_SHARE)
		draw_cell(painter, share_text(cell.number, cell.whole).text, width_of(field),
			  ink_of_share(cell.number, cell.whole));
	else if (type == COLUMN_DURATION)
		draw_time(painter, cell.number, cell.is_doubtful, width_of(field));
	else
		draw_cell(painter, count_text(cell.number).text, width_of(field), INK_PLAIN);
}

static void draw_row(const struct page *page, size_t number, struct painter *painter)
{
	const struct report_page *table = (const struct report_page *)page;
	const struct report_row *row = row_of(page, number);

	for (uint64_t fields = fitting_fields(table); fields; fields &= fields - 1)
		draw_figure(&table->report, row, __builtin_ctzll(fields), painter);
	draw_blanks(painter, 2);
	painter->skip = page->shift;
	draw_searched(painter, row->label, INK_PLAIN);
	draw_text(painter, row->is_always_inlined ? " [inlined]" : "", INK_FAINT);
	draw_text(painter, step_mark(row->function->step), INK_FAINT);
	draw_text(painter, untimed_mark(row->untimed), INK_FAINT);
	draw_text(painter, row->function->is_open_ended ? OPEN_ENDED_MARK : "", INK_FAINT);
	draw_text(painter, row->is_sampled ? " [sampled]" : "", INK_FAINT);
}

static void draw_detail(const struct page *page, struct painter *painter)
{
	draw_text(painter, row_of(page, page->cursor)->label, INK_BOLD);
	draw_text(painter, ": ", INK_PLAIN);
	draw_origin(painter, page, page_chosen(page));
}

static void sort_by(struct report_page *table, int key)
{
	struct page *page = &table->page;
	const struct summary *summary = &table->report.summary;

	table->style.keys[0] = key;
	report_sort(&table->report);
	page->count = table->report.rows.count;
	page->cursor = 0;
	free(page->title);
	page->title = text_format(
		"%s, %s, %s, by %s", counted(page->count, "function").text,
		counted(report_sum(&table->report, METRIC_CALLS, FIGURE_SELF), "call").text,
		duration_text(report_sum(&table->report, METRIC_TIME, FIGURE_SELF)).text,
		key == REPORT_NAME ? "name" : report_fields[key].name);
	if (summary->runs > 1)
		text_append(&page->title, "; %s runs", count_text(summary->runs).text);
}

/* A percentage sorts as its time does. */
static int next_key(const struct report_page *table, int key, bool backwards)
{
	uint64_t keys = (table->style.fields | FIELD(NAME)) &
			~(TWIN_FIELDS(PERCENT) | FIELD(RUNNING_PERCENT) | FIELD(CALLS_PERCENT) |
			  FIELD(COUNT_PERCENT));

	do
		key = (key + (backwards ? REPORT_FIELDS - 1 : 1)) % REPORT_FIELDS;
	while (!(keys & 1ULL << key));
	return key;
}

static uint64_t fields_of_set(size_t set)
{
	uint64_t rest = report_fields_for(GROUP_BY_FUNCTION) & ~FIELD(NAME);

	for (size_t i = 0; i < COUNT_OF(field_sets); i++)
		rest &= ~field_sets[i];
	return set < COUNT_OF(field_sets) ? field_sets[set] : rest;
}

/* Loads the first set, from that one on, for which the trace has something new to say. */
static void load_set(struct report_page *table, size_t set)
{
	const uint64_t lacking = report_fields_lacking(table->page.selection);
	const size_t sets = COUNT_OF(field_sets) + 1;

	while (!(fields_of_set(set % sets) & ~lacking & ~FIELD(CALLS)))
		set++;
	table->set = set % sets;
	table->style.fields = fields_of_set(table->set) & ~lacking;
	table->style.keys[0] = REPORT_NAME;
	report_deinit(&table->report);
	report_init(&table->report, table->page.selection, &table->style);
	sort_by(table, next_key(table, REPORT_NAME, false));
}

static bool press(struct page *page, int key)
{
	struct report_page *table = (struct report_page *)page;

	if (key == 's' || key == 'S')
		sort_by(table, next_key(table, key_of(table), key == 'S'));
	else if (key == 'f')
		load_set(table, table->set + 1);
	else
		return false;
	return true;
}

static void deinit(struct page *page)
{
	report_deinit(&((struct report_page *)page)->report);
}

static const struct page_kind kind = { .draw_titles = draw_titles,
				       .draw_row = draw_row,
				       .draw_detail = draw_detail,
				       .press = press,
				       .function_at = function_at,
				       .choose = choose,
				       .deinit = deinit };

struct page *report_page_create(const struct selection *selection)
{
	struct report_page *table = NEW(struct report_page);

	table->page = (struct page){ .kind = &kind,
				     .tab = TAB_REPORT,
				     .selection = selection,
				     .hints = "s sort  f columns  Enter callers  a source" };
	table->style = (struct report_style){ .group_by = GROUP_BY_FUNCTION, .key_count = 1 };
	load_set(table, 0);
	return &table->page;
}
