/* Which rows of a comparison are shown, and in what order. */
#pragma once

#include "analysis/diff/diff.h"
#include "output/output.h"

/* Besides the measures. */
#define DIFF_BY_NAME MEASURES
#define DIFF_BY_PERCENT (MEASURES + 1) /* plus a measure */

enum diff_subset {
	DIFF_ANY,
	DIFF_REAL,
	DIFF_NEW,
	DIFF_GONE,
};

struct diff_style {
	enum output_format format;
	uint32_t fields; /* a bit for each measure; for text */
	int key;
	enum diff_subset only;
	uint64_t top; /* or 0 for all */
	bool hides_unchanged;
	bool is_of_commands; /* the traces were temporary */
};

/* Without this limit, deep recursion would make the output quadratic. */
#define MAX_NAMES_IN_PATH 100

typedef VECTOR(uint32_t) diff_order;

/* Without the whole. Paths come with all their callers, each before its callees. */
void choose_diff_rows(diff_order *order, const struct diff *diff, const struct diff_style *style);

bool diff_row_is_in(const struct diff_row *row, enum diff_subset subset);

/* From the row up to its outermost caller, or to "..." where the path is cut. Gives their count. */
size_t diff_path_names(const struct diff *diff, const struct diff_row *row,
		       const char *names[MAX_NAMES_IN_PATH + 1]);

/* "main;parse;read", or a function's name alone. Not safe to print; the caller frees it. */
char *diff_path_text(const struct diff *diff, const struct diff_row *row);
