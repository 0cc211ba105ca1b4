/* `ftr report`: its heading and its table, in any format. */
#pragma once

#include "output/document.h"
#include "view/report_rows.h"

void print_report(const struct report *report);

/* What its text says above and below the table, but for the trace's caveats. */
void add_report_heading(struct document *document, const struct report *report);
