#include "output/csv.h"

#include "base/memory.h"
#include "base/text.h"
#include "output/output.h"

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

void print_csv_value(const char *raw)
{
	char *end;

	strtod(raw, &end);
	if (*raw == '-' && !*end && !raw[strspn(raw, "+-.0123456789e")])
		out_text(raw);
	else
		print_csv_text(raw);
}
