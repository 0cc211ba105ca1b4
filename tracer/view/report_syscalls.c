#include "view/report_syscalls.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "view/heading.h"

static const struct column columns[] = {
	{ COLUMN_TEXT, .key = "name" },
	{ COLUMN_DURATION, "Total time", .key = "total_ns" },
	{ COLUMN_SHARE, .title = "Total %" },
	{ COLUMN_DURATION, .title = "Avg time" },
	{ COLUMN_NUMBER, "Calls", .key = "calls" },
	{ COLUMN_NUMBER, .title = "Errors" },
	{ COLUMN_NUMBER, .key = "errors" },
	{ COLUMN_NUMBER, .key = "unfinished" },
	{ COLUMN_TEXT, "System call", "errors_by_name", .except = NOT_IN_JSON },
};

static void print_summary(const struct selection *selection, const struct syscall_table *syscalls)
{
	const uint64_t *totals = syscalls->totals;

	print_command(selection->trace);
	out_format("# %s system call%s in %s, of which %s failed",
		   count_text(totals[SYSCALL_CALLS]).text, plural(totals[SYSCALL_CALLS]),
		   duration_text(totals[SYSCALL_TIME]).text,
		   count_text(totals[SYSCALL_ERRORS]).text);
	if (syscalls->runs > 1)
		out_format("; medians of %s runs", count_text(syscalls->runs).text);
	out_text("\n");
}

/* Text has "read  (2 EAGAIN, 1 EINTR)", and CSV "EAGAIN=2 EINTR=1". The caller frees it. */
static char *errors_text(const struct syscall_row *row, bool is_text)
{
	char *text = text_copy(is_text ? row->name : "");

	vector_each(error, &row->errors) {
		AUTO_FREE char *before = text;
		const bool is_first = error == row->errors.items;

		text = is_text ? text_format("%s%s%s %s%s", before, is_first ? "  (" : ", ",
					     count_text(error->count).text, error->name,
					     error == &vector_last(&row->errors) ? ")" : "") :
				 text_format("%s%s%s=%" PRIu64, before, is_first ? "" : " ",
					     error->name, error->count);
	}
	return text;
}

static void add_row(struct table *table, const struct syscall_row *row, uint64_t whole,
		    bool is_text)
{
	const uint64_t time = row->figures[SYSCALL_TIME], calls = row->figures[SYSCALL_CALLS];
	const uint64_t errors = row->figures[SYSCALL_ERRORS];
	AUTO_FREE char *text = errors_text(row, is_text);

	if (is_text && !calls && !time)
		return;

	struct json *json = TABLE_ROW(
		table, TEXT_CELL(row->name), NUMBER_CELL(time), SHARE_CELL(MIN(time, whole), whole),
		NUMBER_CELL(time / (calls ?: 1)), NUMBER_CELL(calls),
		errors ? NUMBER_CELL(errors) : BLANK_CELL, NUMBER_CELL(errors),
		NUMBER_CELL(row->figures[SYSCALL_UNFINISHED]), TEXT_CELL(text));

	if (!json)
		return;
	json_open(json, "errors_by_name", '{');
	vector_each(error, &row->errors)
		json_number(json, error->name, error->count);
	json_close(json, '}');
}

static void print_unfinished(const struct syscall_table *syscalls)
{
	const char *before = "# Not counted, since they never returned: ";

	vector_each(row, &syscalls->rows) {
		if (!row->figures[SYSCALL_UNFINISHED])
			continue;
		out_format("%s%s ", before, count_text(row->figures[SYSCALL_UNFINISHED]).text);
		out_printable(row->name);
		before = ", ";
	}
	out_text(syscalls->totals[SYSCALL_UNFINISHED] ? "\n" : "");
}

void print_syscalls(const struct selection *selection, const struct syscall_table *syscalls,
		    enum output_format format, uint64_t top)
{
	struct document document = { .format = format };
	struct json *json = document_json(&document);

	if (format == FORMAT_TEXT)
		print_summary(selection, syscalls);
	else if (format == FORMAT_CSV && syscalls->runs > 1)
		log_message("these are medians of %zu runs", syscalls->runs);
	document_heading(&document, selection, 0);
	if (json) {
		json_number(json, "runs", syscalls->runs);
		json_number(json, "total_ns", syscalls->totals[SYSCALL_TIME]);
		json_number(json, "calls", syscalls->totals[SYSCALL_CALLS]);
		json_number(json, "errors", syscalls->totals[SYSCALL_ERRORS]);
		json_number(json, "unfinished", syscalls->totals[SYSCALL_UNFINISHED]);
	}

	struct table *table =
		table_open(&document, "syscalls", columns, COUNT_OF(columns), TABLE_RULED);

	for (size_t i = 0; i < MIN(syscalls->rows.count, top ?: SIZE_MAX); i++)
		add_row(table, &syscalls->rows.items[i], syscalls->totals[SYSCALL_TIME],
			format == FORMAT_TEXT);
	table_close(table);
	if (format == FORMAT_TEXT)
		print_unfinished(syscalls);
	document_end(&document);
}
