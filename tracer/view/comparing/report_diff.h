/* Two reports side by side: for each function, how each of the style's fields has changed. */
#pragma once

#include "view/report_rows.h"

/* The reports have one style. Rows are sorted by the size of the change in each of its keys. */
void print_report_diff(const struct report *old, const struct report *new);
