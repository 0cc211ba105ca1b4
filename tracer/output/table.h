/*
 * One table, rendered as text, JSON or CSV. A view lists its columns once, and hands over rows of
 * typed cells; widths, rules, quoting and units are this module's.
 *
 * Memory is bounded, so a table may have a row for each call. JSON and CSV are written as the rows
 * come. Text is held back until the widths are known, which are those of the first few thousand
 * rows; a later cell that is wider pushes the rest of its row to the right.
 */
#pragma once

#include "base/memory.h"
#include "output/json.h"
#include "output/output.h"

/* What a command prints: a heading and some tables, in one format. */
struct document {
	enum output_format format;
	struct json json; /* all zero to begin with */
};

/* The document's JSON writer, or NULL in another format. */
static inline struct json *document_json(struct document *document)
{
	return document->format == FORMAT_JSON ? &document->json : NULL;
}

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

struct column {
	enum column_type type;
	const char *title; /* in text; NULL leaves the column out there */
	const char *key; /* in JSON and CSV; likewise */
	const char *group; /* the JSON object that holds it, and the prefix of its name in CSV */
	unsigned except; /* NOT_IN_JSON or NOT_IN_CSV, for a column that has a key */
	unsigned width; /* the least in text; 0 for its type's usual one */
	bool is_tight; /* one blank goes before it in text, not two */
};

struct cell {
	union {
		uint64_t number; /* also a share's part, and a flag */
		double decimal;
		const char *text; /* it is not kept */
	};
	uint64_t whole; /* of a share */
	/* Text shows a missing cell as "-". Both kinds are null in JSON, and empty in CSV. */
	bool is_missing, is_blank;
	bool is_doubtful; /* its error may be all of it, so WITHIN_ERROR_MARK follows it in text */
	const char *style; /* for text in colour; or NULL */
};

#define WITHIN_ERROR_MARK "?"

#define NUMBER_CELL(value) ((struct cell){ .number = (value) })
#define SHARE_CELL(part, all) ((struct cell){ .number = (part), .whole = (all) })
#define DECIMAL_CELL(value) ((struct cell){ .decimal = (value) })
#define TEXT_CELL(value) ((struct cell){ .text = (value) })
#define BLANK_CELL ((struct cell){ .is_blank = true })

/* These two are missing if the value is 0 or empty. */
static inline struct cell known_number_cell(uint64_t number)
{
	return (struct cell){ .number = number, .is_missing = !number };
}

static inline struct cell known_text_cell(const char *text)
{
	return (struct cell){ .text = text, .is_missing = !*text };
}

/* How text sets off the titles. */
enum table_look {
	TABLE_RULED, /* bold, with a rule under them */
	TABLE_BOLD,
	TABLE_PLAIN,
	TABLE_COMMENTED, /* plain, and each line begins with # */
};

struct table;

/* In JSON the table is an array of objects, under the key. The columns must outlive the table. */
struct table *table_open(struct document *document, const char *key, const struct column *columns,
			 size_t count, enum table_look look);

/* Prints what was held back, and frees the table. Until then, print nothing else in text. */
void table_close(struct table *table);

/*
 * Adds a row, with a cell for every column. In JSON it returns the writer, which is still within
 * the row's object, for members that no cell can hold. In other formats it returns NULL.
 */
struct json *table_row(struct table *table, const struct cell *cells, size_t count);

#define TABLE_ROW(table, ...) \
	table_row(table, (struct cell[]){ __VA_ARGS__ }, COUNT_OF(((struct cell[]){ __VA_ARGS__ })))

/* Likewise returns the writer, for members that go before the cells of the next row. */
struct json *table_begin_row(struct table *table);

/* Adds a line of printable text under the last row. JSON and CSV ignore it. */
void table_add_line(struct table *table, const char *text);

/* Writes one row's cells as members of the JSON object that is open, with no table around it. */
void json_record(struct document *document, const struct column *columns, const struct cell *cells,
		 size_t count);

/* The least width of a column in text, which is at least that of its title. */
size_t column_width(const struct column *column);

/* For the margin of a tree: prints a cell of a type before COLUMN_TEXT, aligned to the right. */
void print_cell(enum column_type type, const struct cell *cell, size_t width);
