#include "output/table.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

#include "base/bytes.h"
#include "base/text.h"
#include "base/units.h"

#define NUMBER_WIDTH 10
#define LAST_RULE 20
/* One long name must not push the next column of every row off the screen. */
#define WIDEST_ALIGNED_TEXT 48
#define MAX_HELD_BYTES (128 << 10)

/* A cell of text that waits for its column's width. Its bytes follow those of the one before. */
struct held_cell {
	uint32_t size, width; /* in bytes, with any styles; in characters */
	bool is_doubtful;
	bool is_line; /* from table_add_line */
};

struct shown_column {
	const struct column *column;
	size_t place; /* among the cells of a row */
	size_t width;
};

struct table {
	enum output_format format;
	enum table_look look;
	size_t cell_count;
	VECTOR(struct shown_column) shown; /* the columns that this format has */

	struct json *json; /* or NULL */
	bool is_in_row, has_cells; /* a row's object stays open until the next row begins */

	bool has_titles; /* once they are printed, the widths are settled */
	VECTOR(struct held_cell) held;
	byte_buffer bytes;
};

static size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += !is_continuation_byte(*text);
	return count;
}

size_t column_width(const struct column *column)
{
	const size_t usual = column->type == COLUMN_SHARE    ? PERCENT_WIDTH :
			     column->type == COLUMN_DURATION ? DURATION_WIDTH :
			     column->type <= COLUMN_COUNT    ? NUMBER_WIDTH :
							       0;

	return MAX(column->width ?: usual, count_characters(column->title));
}

/* The string of a cell that is neither missing nor blank. A number's is written to the buffer. */
static const char *cell_text(enum column_type type, const struct cell *cell,
			     struct short_text *buffer)
{
	char *digits = buffer->text + sizeof(buffer->text) - 1;

	switch (type) {
	case COLUMN_NUMBER:
		*digits = '\0';
		for (uint64_t rest = cell->number; rest || !*digits; rest /= 10)
			*--digits = (char)('0' + rest % 10);
		return digits;
	case COLUMN_COUNT:
		*buffer = count_text(cell->number);
		break;
	case COLUMN_DURATION:
		duration_write(buffer->text, cell->number);
		buffer->text[DURATION_WIDTH] = '\0';
		break;
	case COLUMN_SHARE:
		*buffer = share_text(cell->number, cell->whole);
		break;
	case COLUMN_DECIMAL:
		*buffer = decimal_text(cell->decimal);
		break;
	case COLUMN_FLAG:
		return cell->number ? "true" : "false";
	default:
		return cell->text;
	}
	return buffer->text;
}

static bool has_value(enum column_type type, const struct cell *cell)
{
	return !cell->is_missing && !cell->is_blank &&
	       (type != COLUMN_DECIMAL || !isnan(cell->decimal));
}

void print_cell(enum column_type type, const struct cell *cell, size_t width)
{
	struct short_text buffer;

	assert(type != COLUMN_TEXT && (type != COLUMN_DURATION || width >= DURATION_WIDTH));
	if (!has_value(type, cell)) {
		out_right(cell->is_blank ? "" : "-", width);
	} else if (type == COLUMN_DURATION) {
		out_repeat(' ', width - DURATION_WIDTH);
		out_duration(cell->number);
	} else if (type == COLUMN_SHARE && cell->number <= cell->whole && width == PERCENT_WIDTH) {
		out_percent(cell->number, cell->whole);
	} else {
		out_right(cell_text(type, cell, &buffer), width);
	}
}

static void hold(struct table *table, const char *text, const char *style, bool is_doubtful)
{
	const size_t start = table->bytes.count;
	const bool is_styled = style && output.color && *text;

	if (is_styled)
		put_bytes(&table->bytes, style, strlen(style));
	put_bytes(&table->bytes, text, strlen(text));
	if (is_styled)
		put_bytes(&table->bytes, STYLE_PLAIN, strlen(STYLE_PLAIN));
	vector_push(&table->held,
		    (struct held_cell){ .size = (uint32_t)(table->bytes.count - start),
					.width = (uint32_t)count_characters(text),
					.is_doubtful = is_doubtful });
}

static void hold_cell(struct table *table, enum column_type type, const struct cell *cell)
{
	struct short_text buffer;

	if (!has_value(type, cell)) {
		hold(table, cell->is_blank ? "" : "-", NULL, false);
		return;
	}

	AUTO_FREE char *printable = type == COLUMN_TEXT ? text_printable(cell->text) : NULL;

	hold(table, printable ?: cell_text(type, cell, &buffer),
	     type == COLUMN_DURATION ? duration_style(cell->number) : cell->style,
	     cell->is_doubtful);
}

/* Text that ends its row, such as "... 7 more", has nothing after it to align. */
static void widen_for_row(struct table *table, const struct held_cell *cells)
{
	bool is_followed = false;

	for (size_t i = table->shown.count; i--; is_followed |= cells[i].width > 0) {
		struct shown_column *shown = &table->shown.items[i];

		if (shown->column->type != COLUMN_TEXT)
			shown->width = MAX(shown->width, cells[i].width);
		else if (is_followed)
			shown->width = MAX(shown->width, MIN(cells[i].width, WIDEST_ALIGNED_TEXT));
	}
}

/* Blanks are owed until something follows them, so that no line ends in any. */
static void print_aligned(const struct shown_column *shown, const struct held_cell *cell,
			  const char *bytes, size_t *owed)
{
	const size_t padding = shown->width - MIN(shown->width, cell->width);
	const size_t after = shown->column->type == COLUMN_TEXT ? padding : 0;

	*owed += padding - after - shown->column->is_tight;
	if (cell->size) {
		out_repeat(' ', *owed);
		out_bytes(bytes, cell->size);
		out_bytes(WITHIN_ERROR_MARK, cell->is_doubtful);
		*owed = 0;
	}
	*owed += after + 2 - cell->is_doubtful;
}

/* Returns the blanks that are owed before the first cell. */
static size_t begin_line(const struct table *table)
{
	out_bytes("#", table->look == TABLE_COMMENTED);
	return table->look == TABLE_COMMENTED ? 1 : 2;
}

static void print_titles(const struct table *table)
{
	const bool is_bold = table->look <= TABLE_BOLD;
	size_t owed = begin_line(table);

	out_style(is_bold ? STYLE_BOLD : "");
	vector_each(shown, &table->shown) {
		const char *title = shown->column->title;
		const struct held_cell cell = { .size = (uint32_t)strlen(title),
						.width = (uint32_t)count_characters(title) };

		print_aligned(shown, &cell, title, &owed);
	}
	out_style(is_bold ? STYLE_PLAIN : "");
	out_text("\n");
	if (table->look != TABLE_RULED)
		return;
	vector_each(shown, &table->shown) {
		const bool is_last =
			shown == &vector_last(&table->shown) && shown->column->type == COLUMN_TEXT;

		if (!*shown->column->title)
			continue;
		out_text("  ");
		out_repeat('=', is_last ? MAX(shown->width, LAST_RULE) : shown->width);
	}
	out_text("\n");
}

static void print_held(struct table *table)
{
	const char *bytes = (const char *)table->bytes.items;

	if (!table->has_titles)
		print_titles(table);
	table->has_titles = true;
	for (size_t i = 0; i < table->held.count; out_text("\n")) {
		const struct held_cell *cell = &table->held.items[i];

		if (cell->is_line) {
			out_bytes(bytes, cell->size);
			bytes += table->held.items[i++].size;
			continue;
		}

		size_t owed = begin_line(table);

		vector_each(shown, &table->shown) {
			print_aligned(shown, &table->held.items[i], bytes, &owed);
			bytes += table->held.items[i++].size;
		}
	}
	table->held.count = table->bytes.count = 0;
}

static void hold_row(struct table *table, const struct cell *cells)
{
	const size_t first = table->held.count;

	vector_each(shown, &table->shown)
		hold_cell(table, shown->column->type, &cells[shown->place]);
	if (!table->has_titles)
		widen_for_row(table, table->held.items + first);
	if (table->has_titles || table->bytes.count > MAX_HELD_BYTES)
		print_held(table);
}

void table_add_line(struct table *table, const char *text)
{
	if (table->format != FORMAT_TEXT)
		return;
	hold(table, text, NULL, false);
	vector_last(&table->held).is_line = true;
}

/* A spreadsheet takes a cell that starts with one of =+-@ for a formula, even in quotes. */
static void print_csv_text(const char *raw)
{
	AUTO_FREE char *text = text_printable(raw);
	char first = text[strspn(text, " ")];
	bool quoted = strpbrk(text, "\",;");

	out_text(quoted ? "\"" : "");
	out_text(first && strchr("=+-@", first) ? "'" : "");
	for (const char *at = text; *at; at++)
		out_repeat(*at, *at == '"' ? 2 : 1);
	out_text(quoted ? "\"" : "");
}

static bool is_negative_number(const char *text)
{
	char *end;

	strtod(text, &end);
	return *text == '-' && !*end && !text[strspn(text, "+-.0123456789e")];
}

static void print_csv_cell(enum column_type type, const struct cell *cell)
{
	struct short_text buffer;
	const char *text = cell_text(type <= COLUMN_DURATION ? COLUMN_NUMBER : type, cell, &buffer);

	if (type == COLUMN_TEXT || (type == COLUMN_FIGURE && !is_negative_number(text)))
		print_csv_text(text);
	else
		out_bytes(text, strcspn(text, "%"));
}

static void print_csv_row(const struct table *table, const struct cell *cells)
{
	vector_each(shown, &table->shown) {
		const struct column *column = shown->column;

		out_bytes(",", shown > table->shown.items);
		if (!cells)
			out_format("%s%s%s", column->group ?: "", column->group ? "_" : "",
				   column->key);
		else if (has_value(column->type, &cells[shown->place]))
			print_csv_cell(column->type, &cells[shown->place]);
	}
	out_text("\n");
}

static void json_cell(struct json *json, const struct column *column, const struct cell *cell)
{
	if (!has_value(column->type, cell))
		json_null(json, column->key);
	else if (column->type <= COLUMN_DURATION)
		json_number(json, column->key, cell->number);
	else if (column->type == COLUMN_SHARE)
		json_percent(json, column->key, cell->number, cell->whole);
	else if (column->type == COLUMN_DECIMAL)
		json_decimal(json, column->key, cell->decimal);
	else if (column->type == COLUMN_FLAG)
		json_bool(json, column->key, cell->number);
	else
		json_string(json, column->key, cell->text);
}

/* The columns of a group stand together, and share one pointer to its name. */
static void json_cells(const struct table *table, const struct cell *cells)
{
	const char *group = NULL;

	vector_each(shown, &table->shown) {
		if (group && group != shown->column->group)
			json_close(table->json, '}');
		if (shown->column->group && group != shown->column->group)
			json_open(table->json, shown->column->group, '{');
		group = shown->column->group;
		json_cell(table->json, shown->column, &cells[shown->place]);
	}
	if (group)
		json_close(table->json, '}');
}

static struct table *create(struct document *document, const struct column *columns, size_t count)
{
	struct table *table = NEW(struct table);
	const bool is_text = document->format == FORMAT_TEXT;

	*table = (struct table){ .format = document->format,
				 .cell_count = count,
				 .json = document_json(document) };
	for (size_t i = 0; i < count; i++) {
		const struct column *column = &columns[i];

		if ((is_text ? column->title : column->key) &&
		    !(column->except & 1U << table->format))
			vector_push(&table->shown,
				    (struct shown_column){ column, i,
							   is_text ? column_width(column) : 0 });
	}
	return table;
}

struct table *table_open(struct document *document, const char *key, const struct column *columns,
			 size_t count, enum table_look look)
{
	struct table *table = create(document, columns, count);

	table->look = look;
	if (table->json)
		json_open(table->json, key, '[');
	else if (table->format == FORMAT_CSV)
		print_csv_row(table, NULL);
	else
		vector_reserve(&table->bytes, 1);
	return table;
}

struct json *table_begin_row(struct table *table)
{
	if (table->json && table->has_cells)
		json_close(table->json, '}');
	if (table->json && (table->has_cells || !table->is_in_row))
		json_open(table->json, NULL, '{');
	table->is_in_row = true;
	table->has_cells = false;
	return table->json;
}

struct json *table_row(struct table *table, const struct cell *cells, size_t count)
{
	assert(count == table->cell_count);
	if (table_begin_row(table))
		json_cells(table, cells);
	else if (table->format == FORMAT_CSV)
		print_csv_row(table, cells);
	else
		hold_row(table, cells);
	table->has_cells = true;
	return table->json;
}

void json_record(struct document *document, const struct column *columns, const struct cell *cells,
		 size_t count)
{
	struct table *table = create(document, columns, count);

	assert(table->json);
	json_cells(table, cells);
	vector_deinit(&table->shown);
	free(table);
}

void table_close(struct table *table)
{
	if (table->json && table->is_in_row)
		json_close(table->json, '}');
	if (table->json)
		json_close(table->json, ']');
	else if (table->format == FORMAT_TEXT)
		print_held(table);
	vector_deinit(&table->shown);
	vector_deinit(&table->held);
	vector_deinit(&table->bytes);
	free(table);
}
