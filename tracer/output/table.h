/*
 * One table, rendered as text, JSON or CSV. A view writes a function that puts the typed cells of a
 * row, each with the title and the key of its column, so a column is one line:
 *
 *	table_row(table);
 *	table_duration(table, row->time, "Total time", "total_ns");
 *	table_text(table, row->name, "Function", "name");
 *
 * Every row must put the same columns. Widths, rules, quoting and units are this module's.
 *
 * Memory is bounded, so a table may have a row for each call. JSON and CSV are written as the rows
 * come. Text is held back until the widths are known, which are those of the first few hundred
 * rows; a later cell that is wider pushes the rest of its row to the right.
 */
#pragma once

#include "output/amounts.h"
#include "output/document.h"

enum column_type {
	COLUMN_NUMBER,
	COLUMN_COUNT, /* a number that text shows with commas */
	COLUMN_DURATION, /* nanoseconds, which text shows with a unit */
	COLUMN_SHARE, /* a part of a whole, as a percentage that may exceed 100 */
	COLUMN_DECIMAL, /* missing if it is not a number */
	COLUMN_FLAG,
	COLUMN_FIGURE, /* a string that stands for a number, and is aligned like one */
	COLUMN_TEXT, /* any bytes, which are made safe; the one type that is aligned to the left */
};

#define NOT_IN_JSON (1U << FORMAT_JSON)
#define NOT_IN_CSV (1U << FORMAT_CSV)

/* The columns of a group stand together, and share one pointer to its name. */
struct column {
	enum column_type type;
	const char *title; /* in text; NULL leaves the column out there */
	const char *key; /* in JSON and CSV; likewise */
	const char *group; /* the JSON object that holds it, and the prefix of its name in CSV */
	unsigned except; /* NOT_IN_JSON or NOT_IN_CSV, for a column that has a key */
	unsigned width; /* the least in text; 0 for its type's usual one */
	bool is_optional; /* 0 or an empty string stands for a missing value */
	bool is_tight; /* one blank goes before it in text, not two */
};

struct cell {
	union {
		uint64_t number; /* also a share's part, and a flag */
		double decimal;
		const char *text; /* it is not kept; NULL is blank */
	};
	uint64_t whole; /* of a share */
	/* Text shows a missing cell as "-". Both kinds are null in JSON, and empty in CSV. */
	bool is_missing, is_blank;
	bool is_doubtful; /* its error may be all of it, so WITHIN_ERROR_MARK follows it in text */
	const char *style; /* for text in colour; or NULL */
};

#define WITHIN_ERROR_MARK "?"

/* How text sets off the titles. */
enum table_look {
	TABLE_RULED, /* bold, with a rule under them */
	TABLE_BOLD,
	TABLE_PLAIN,
	TABLE_COMMENTED, /* plain, and each line begins with # */
	TABLE_RECORD, /* for JSON: the one row is an object with no array around it */
};

struct table;

/* In JSON the table is an array of objects, under the key. */
struct table *table_open(struct document *document, const char *key, enum table_look look);

/* Prints what was held back, and frees the table. Until then, print nothing else in text. */
void table_close(struct table *table);

/*
 * The next row, which must be the first, gives only the titles: its values are ignored. CSV needs
 * such a row. Text needs one only to show the titles of a table that has no rows.
 */
void table_titles(struct table *table);

/* Begins a row. Returns a writer within its JSON object, for what no cell can hold; or NULL. */
struct json *table_row(struct table *table);

/* The column's title must outlive the table. */
void table_put(struct table *table, const struct column *column, const struct cell *cell);

/* After the value come the members of a struct column, from its title on. */
#define TABLE_PUT(table, kind, value, ...)                                       \
	table_put(table, &(struct column){ .type = COLUMN_##kind, __VA_ARGS__ }, \
		  &(struct cell)value)
#define CELL(...)           \
	{                   \
		__VA_ARGS__ \
	}
#define table_number(table, n, ...) TABLE_PUT(table, NUMBER, CELL(.number = (n)), __VA_ARGS__)
#define table_count(table, n, ...) TABLE_PUT(table, COUNT, CELL(.number = (n)), __VA_ARGS__)
#define table_duration(table, n, ...) TABLE_PUT(table, DURATION, CELL(.number = (n)), __VA_ARGS__)
#define table_decimal(table, n, ...) TABLE_PUT(table, DECIMAL, CELL(.decimal = (n)), __VA_ARGS__)
#define table_flag(table, n, ...) TABLE_PUT(table, FLAG, CELL(.number = (n)), __VA_ARGS__)
#define table_figure(table, s, ...) TABLE_PUT(table, FIGURE, CELL(.text = (s)), __VA_ARGS__)
#define table_text(table, s, ...) TABLE_PUT(table, TEXT, CELL(.text = (s)), __VA_ARGS__)
#define table_share(table, part, all, ...) \
	TABLE_PUT(table, SHARE, CELL(.number = (part), .whole = (all)), __VA_ARGS__)

/* Adds a line of printable text under the last row. JSON and CSV ignore it. */
void table_add_line(struct table *table, const char *text);

/* The least width of a column in text, which is at least that of its title. */
size_t column_width(const struct column *column);

/* One field, quoted if need be, and such that no spreadsheet takes it for a formula. */
void print_csv_text(const char *text);

/* For the margin of a tree: prints a cell of a type before COLUMN_TEXT, aligned to the right. */
void print_cell(const struct column *column, const struct cell *cell, size_t width);
