#include "output/table.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

#define NUMBER_WIDTH 10
#define LAST_RULE 20
/* One long name must not push the next column of every row off the screen. */
#define WIDEST_ALIGNED_TEXT 48
#define MAX_HELD_BYTES (32 << 10)

/* A cell of text that waits for its column's width. Its bytes follow those of the one before. */
struct held_cell {
	uint32_t size, width; /* in bytes, with any styles; in characters */
	bool is_doubtful;
	bool is_line; /* from table_add_line */
};

struct shown_column {
	struct column column;
	size_t width;
};

struct table {
	enum output_format format;
	enum table_look look;
	const char *key;
	size_t rows, cells; /* begun so far; put in the last row, of those that this format has */
	bool has_title_row;

	struct json *json; /* or NULL */
	const char *group; /* that is open; or NULL */

	VECTOR(struct shown_column) shown; /* in text, from the first row */
	bool has_printed_titles; /* and so the widths are settled */
	VECTOR(struct held_cell) held;
	size_t row_start; /* among those */
	byte_buffer bytes;
};

size_t column_width(const struct column *column)
{
	const size_t usual = column->type == COLUMN_SHARE    ? PERCENT_WIDTH :
			     column->type == COLUMN_DURATION ? DURATION_WIDTH :
			     column->type <= COLUMN_COUNT    ? NUMBER_WIDTH :
							       0;

	return MAX(column->width ?: usual, text_length(column->title));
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
		amount_write(buffer->text, cell->number);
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

/* What text shows in place of a value that the cell lacks; or NULL if it has one. */
static const char *stand_in(const struct column *column, const struct cell *cell)
{
	const bool is_string = column->type >= COLUMN_FIGURE;

	if (cell->is_blank || (is_string && !cell->text))
		return "";
	if (column->is_optional && (is_string ? !*cell->text : !cell->number))
		return "-";
	return cell->is_missing || (column->type == COLUMN_DECIMAL && isnan(cell->decimal)) ? "-" :
											      NULL;
}

void print_cell(const struct column *column, const struct cell *cell, size_t width)
{
	const enum column_type type = column->type;
	struct short_text buffer;

	assert(type != COLUMN_TEXT && (type != COLUMN_DURATION || width >= DURATION_WIDTH));
	if (stand_in(column, cell)) {
		out_right(stand_in(column, cell), width);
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
					.width = (uint32_t)text_length(text),
					.is_doubtful = is_doubtful });
}

static void hold_cell(struct table *table, const struct column *column, const struct cell *cell)
{
	struct short_text buffer;
	const char *absent = stand_in(column, cell);
	AUTO_FREE char *printable =
		!absent && column->type == COLUMN_TEXT ? text_printable(cell->text) : NULL;

	hold(table,
	     absent	       ?:
		     printable ?:
				 cell_text(column->type, cell, &buffer),
	     column->type == COLUMN_DURATION && !absent ? duration_style(cell->number) :
							  cell->style,
	     cell->is_doubtful);
}

/* Text that ends its row, such as "... 7 more", has nothing after it to align. */
static void widen_for_row(struct table *table, const struct held_cell *cells)
{
	bool is_followed = false;

	for (size_t i = table->shown.count; i--; is_followed |= cells[i].width > 0) {
		struct shown_column *shown = &table->shown.items[i];

		if (shown->column.type != COLUMN_TEXT)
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
	const size_t after = shown->column.type == COLUMN_TEXT ? padding : 0;

	*owed += padding - after - shown->column.is_tight;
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
		const struct short_text adapted = amount_title(shown->column.title);
		const char *title =
			amounts_unit() == UNIT_TIME ? shown->column.title : adapted.text;
		const struct held_cell cell = { .size = (uint32_t)strlen(title),
						.width = (uint32_t)text_length(title) };

		print_aligned(shown, &cell, title, &owed);
	}
	out_style(is_bold ? STYLE_PLAIN : "");
	out_text("\n");
	if (table->look != TABLE_RULED)
		return;
	vector_each(shown, &table->shown) {
		const bool is_last =
			shown == &vector_last(&table->shown) && shown->column.type == COLUMN_TEXT;

		if (!*shown->column.title)
			continue;
		out_text("  ");
		out_repeat('=', is_last ? MAX(shown->width, LAST_RULE) : shown->width);
	}
	out_text("\n");
}

static void print_held(struct table *table)
{
	const char *bytes = (const char *)table->bytes.items;

	if (!table->has_printed_titles && table->shown.count)
		print_titles(table);
	table->has_printed_titles = true;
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

/* A spreadsheet takes a cell that starts with one of =+-@ for a formula, even in quotes. */
void print_csv_text(const char *raw)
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

static void print_csv_cell(const struct column *column, const struct cell *cell)
{
	if (stand_in(column, cell))
		return;

	struct short_text buffer;
	const enum column_type type = column->type;
	const char *text = cell_text(type <= COLUMN_DURATION ? COLUMN_NUMBER : type, cell, &buffer);

	if (type == COLUMN_TEXT || (type == COLUMN_FIGURE && !is_negative_number(text)))
		print_csv_text(text);
	else
		out_bytes(text, strcspn(text, "%"));
}

static void json_cell(struct json *json, const struct column *column, const struct cell *cell)
{
	if (stand_in(column, cell))
		json_null(json, column->key);
	else if (column->type <= COLUMN_DURATION)
		json_amount(json, column->key, cell->number);
	else if (column->type == COLUMN_SHARE)
		json_percent(json, column->key, cell->number, cell->whole);
	else if (column->type == COLUMN_DECIMAL)
		json_decimal(json, column->key, cell->decimal);
	else if (column->type == COLUMN_FLAG)
		json_bool(json, column->key, cell->number);
	else
		json_string(json, column->key, cell->text);
}

static void enter_group(struct table *table, const char *group)
{
	if (table->group && table->group != group)
		json_close(table->json, '}');
	if (group && table->group != group)
		json_open(table->json, group, '{');
	table->group = group;
}

static bool is_in_titles(const struct table *table)
{
	return table->has_title_row && table->rows == 1;
}

void table_put(struct table *table, const struct column *column, const struct cell *cell)
{
	if (!(table->format == FORMAT_TEXT ? column->title : column->key) ||
	    column->except & 1U << table->format)
		return;
	if (table->format == FORMAT_TEXT && table->rows == 1)
		vector_push(&table->shown, (struct shown_column){ *column, column_width(column) });
	out_bytes(",", table->cells++ && table->format == FORMAT_CSV);
	if (is_in_titles(table)) {
		if (table->format == FORMAT_CSV)
			out_format("%s%s%s", column->group ?: "", column->group ? "_" : "",
				   amounts_unit() == UNIT_TIME ? column->key :
								 amount_key(column->key).text);
	} else if (table->format == FORMAT_JSON) {
		enter_group(table, column->group);
		json_cell(table->json, column, cell);
	} else if (table->format == FORMAT_CSV) {
		print_csv_cell(column, cell);
	} else {
		hold_cell(table, column, cell);
	}
}

static void end_row(struct table *table)
{
	assert(table->format != FORMAT_TEXT || table->cells == table->shown.count);
	assert(table->format != FORMAT_CSV || table->has_title_row);
	out_bytes("\n", table->format == FORMAT_CSV);
	if (is_in_titles(table))
		return;
	enter_group(table, NULL);
	json_close(table->json, '}');
	if (table->cells && table->format == FORMAT_TEXT && !table->has_printed_titles)
		widen_for_row(table, table->held.items + table->row_start);
	if (table->has_printed_titles || table->bytes.count > MAX_HELD_BYTES)
		print_held(table);
}

struct json *table_row(struct table *table)
{
	if (table->rows)
		end_row(table);
	table->rows++;
	table->cells = 0;
	table->row_start = table->held.count;

	struct json *json = is_in_titles(table) ? NULL : table->json;

	json_open(json, table->look == TABLE_RECORD ? table->key : NULL, '{');
	return json;
}

void table_add_line(struct table *table, const char *text)
{
	if (table->format != FORMAT_TEXT)
		return;
	hold(table, text, NULL, false);
	vector_last(&table->held).is_line = true;
}

void table_titles(struct table *table)
{
	assert(!table->rows);
	table->has_title_row = true;
}

struct table *table_open(struct document *document, const char *key, enum table_look look)
{
	struct table *table = NEW(struct table);

	*table = (struct table){ document->format, look, key, .json = document_json(document) };
	vector_reserve(&table->bytes, 1);
	json_open(look == TABLE_RECORD ? NULL : table->json, key, '[');
	return table;
}

void table_close(struct table *table)
{
	if (table->rows)
		end_row(table);
	json_close(table->look == TABLE_RECORD ? NULL : table->json, ']');
	print_held(table);
	vector_deinit(&table->shown);
	vector_deinit(&table->held);
	vector_deinit(&table->bytes);
	free(table);
}
