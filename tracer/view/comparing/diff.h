/* A comparison as text, JSON or CSV. JSON and CSV have the same figures. */
#pragma once

#include "view/comparing/diff_rows.h"

void print_diff(const struct diff *diff, const struct diff_style *style);

/* On stderr: why the sides may differ falsely, and for CSV their other caveats too. */
void log_diff_caveats(const struct diff *diff, const struct diff_style *style);

/* On stderr: what has exceeded its limit. */
void log_diff_failures(const struct diff *diff);
