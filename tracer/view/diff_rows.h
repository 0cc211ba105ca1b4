/* The rows of a comparison that are shown, for its formats to share. */
#pragma once

#include "view/diff.h"

/* Or deep recursion would make the output quadratic. */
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

void print_diff_json(const struct diff *diff, const struct diff_style *style,
		     const diff_order *order);
void print_diff_csv(const struct diff *diff, const diff_order *order);
