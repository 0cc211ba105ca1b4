/* A comparison as text, JSON or CSV. */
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

void print_diff(const struct diff *diff, const struct diff_style *style);

/* On stderr. */
void log_diff_failures(const struct diff *diff);
