#include "view/report_syscalls.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "output/csv.h"
#include "view/heading.h"

static const char *const keys[SYSCALL_FIGURES] = { "total_ns", "calls", "errors", "unfinished" };

static void print_heading(const struct selection *selection, const struct syscall_table *table)
{
	const uint64_t *totals = table->totals;

	print_command(selection->trace);
	out_format("# %s system call%s in %s, of which %s failed",
		   count_text(totals[SYSCALL_CALLS]).text, plural(totals[SYSCALL_CALLS]),
		   duration_text(totals[SYSCALL_TIME]).text,
		   count_text(totals[SYSCALL_ERRORS]).text);
	if (table->runs > 1)
		out_format("; medians of %s runs", count_text(table->runs).text);
	out_text("\n");
	print_filters(selection);
	print_idle_runs(selection);
	print_overhead(selection);
	print_caveats(selection->trace);
}

static void print_row(const struct syscall_row *row, uint64_t whole)
{
	const uint64_t *figures = row->figures;

	out_text("  ");
	out_duration(figures[SYSCALL_TIME]);
	out_text("  ");
	out_percent(figures[SYSCALL_TIME], whole);
	out_text("  ");
	out_duration(figures[SYSCALL_TIME] / (figures[SYSCALL_CALLS] ?: 1));
	out_number(figures[SYSCALL_CALLS], 12);
	if (figures[SYSCALL_ERRORS])
		out_number(figures[SYSCALL_ERRORS], 12);
	else
		out_repeat(' ', 12);
	out_text("  ");
	out_printable(row->name);
	vector_each(error, &row->errors)
		out_format("%s%s %s", error == row->errors.items ? "  (" : ", ",
			   count_text(error->count).text, error->name);
	out_text(row->errors.count ? ")\n" : "\n");
}

static void print_unfinished(const struct syscall_table *table)
{
	const char *before = "# Not counted, since they never returned: ";

	vector_each(row, &table->rows) {
		if (!row->figures[SYSCALL_UNFINISHED])
			continue;
		out_format("%s%s ", before, count_text(row->figures[SYSCALL_UNFINISHED]).text);
		out_printable(row->name);
		before = ", ";
	}
	out_text(table->totals[SYSCALL_UNFINISHED] ? "\n" : "");
}

static void print_text(const struct selection *selection, const struct syscall_table *table,
		       size_t shown)
{
	print_heading(selection, table);
	out_style(STYLE_BOLD);
	out_text("  Total time  Total %    Avg time       Calls      Errors  System call");
	out_style(STYLE_PLAIN);
	out_text(
		"\n  ==========  =======  ==========  ==========  ==========  ====================\n");
	for (const struct syscall_row *row = table->rows.items; shown--; row++)
		if (row->figures[SYSCALL_CALLS] || row->figures[SYSCALL_TIME])
			print_row(row, table->totals[SYSCALL_TIME]);
	print_unfinished(table);
}

static void print_csv(const struct selection *selection, const struct syscall_table *table,
		      size_t shown)
{
	if (table->runs > 1)
		log_message("these are medians of %zu runs", table->runs);
	log_trace_caveats(selection);
	out_text("name");
	for (int i = 0; i < SYSCALL_FIGURES; i++)
		out_format(",%s", keys[i]);
	out_text(",errors_by_name\n");
	for (const struct syscall_row *row = table->rows.items; shown--; row++) {
		print_csv_text(row->name);
		for (int i = 0; i < SYSCALL_FIGURES; i++)
			out_format(",%" PRIu64, row->figures[i]);
		out_text(",");
		vector_each(error, &row->errors)
			out_format("%s%s=%" PRIu64, error == row->errors.items ? "" : " ",
				   error->name, error->count);
		out_text("\n");
	}
}

static void json_figures(struct json *json, const uint64_t *figures)
{
	for (int i = 0; i < SYSCALL_FIGURES; i++)
		json_number(json, keys[i], figures[i]);
}

static void print_json(const struct selection *selection, const struct syscall_table *table,
		       size_t shown)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_heading(&json, selection);
	json_overhead(&json, selection);
	json_number(&json, "runs", table->runs);
	json_figures(&json, table->totals);
	json_open(&json, "syscalls", '[');
	for (const struct syscall_row *row = table->rows.items; shown--; row++) {
		json_open(&json, NULL, '{');
		json_string(&json, "name", row->name);
		json_figures(&json, row->figures);
		json_open(&json, "errors_by_name", '{');
		vector_each(error, &row->errors)
			json_number(&json, error->name, error->count);
		json_close(&json, '}');
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

void print_syscalls(const struct selection *selection, const struct syscall_table *table,
		    enum output_format format, uint64_t top)
{
	size_t shown = MIN(table->rows.count, top ?: SIZE_MAX);

	if (format == FORMAT_JSON)
		print_json(selection, table, shown);
	else if (format == FORMAT_CSV)
		print_csv(selection, table, shown);
	else
		print_text(selection, table, shown);
}
