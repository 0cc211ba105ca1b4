/* Cells of CSV, made printable and quoted where they need it. */
#pragma once

/* What a spreadsheet would take for a formula gets a leading '. */
void print_csv_text(const char *raw);

/* The same, but a negative number stays one. */
void print_csv_value(const char *raw);
