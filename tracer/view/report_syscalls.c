#include "view/report_syscalls.h"

#include <inttypes.h>
#include <sys/param.h>

#include "view/heading.h"

static void add_summary(struct document *document, const struct selection *selection,
			const struct syscall_table *syscalls)
{
	const uint64_t *totals = syscalls->totals;

	add_command(document, selection->trace);
	document_title(document, "%s in %s, of which %s failed",
		       counted(totals[SYSCALL_CALLS], "system call").text,
		       duration_text(totals[SYSCALL_TIME]).text,
		       count_text(totals[SYSCALL_ERRORS]).text);
	add_medians(document, selection, syscalls->runs, false);
}

/* Text has "read  (2 EAGAIN, 1 EINTR)", and CSV "EAGAIN=2 EINTR=1". The caller frees it. */
static char *errors_text(const struct syscall_row *row, bool is_text)
{
	char *text = text_copy(is_text ? row->name : "");

	vector_each(error, &row->errors) {
		if (is_text)
			text_append(&text, "%s%s %s", error == row->errors.items ? "  (" : ", ",
				    count_text(error->count).text, error->name);
		else
			text_append(&text, "%s%s=%" PRIu64, *text ? " " : "", error->name,
				    error->count);
	}
	text_append(&text, "%s", is_text && row->errors.count ? ")" : "");
	return text;
}

static void put_row(struct table *table, const struct syscall_row *row, uint64_t whole,
		    bool is_text)
{
	const uint64_t time = row->figures[SYSCALL_TIME], calls = row->figures[SYSCALL_CALLS];
	const uint64_t errors = row->figures[SYSCALL_ERRORS];
	AUTO_FREE char *text = errors_text(row, is_text);
	struct json *json = table_row(table);

	table_text(table, row->name, NULL, "name");
	table_duration(table, time, "Total time", "total_ns");
	table_share(table, MIN(time, whole), whole, "Total %");
	table_duration(table, time / (calls ?: 1), "Avg time");
	table_number(table, calls, "Calls", "calls");
	TABLE_PUT(table, NUMBER, CELL(.number = errors, .is_blank = is_text && !errors), "Errors",
		  "errors");
	table_number(table, row->figures[SYSCALL_UNFINISHED], NULL, "unfinished");
	table_text(table, text, "System call", "errors_by_name", .except = NOT_IN_JSON);
	json_open(json, "errors_by_name", '{');
	vector_each(error, &row->errors)
		json_number(json, error->name, error->count);
	json_close(json, '}');
}

static void print_unfinished(const struct document *document, const struct syscall_table *syscalls)
{
	AUTO_FREE char *list = NULL;

	vector_each(row, &syscalls->rows)
		if (row->figures[SYSCALL_UNFINISHED])
			text_append(&list, "%s%s %s", list ? ", " : "",
				    count_text(row->figures[SYSCALL_UNFINISHED]).text, row->name);
	if (list)
		document_line(document, "# Not counted, since they never returned: %s", list);
}

void print_syscalls(const struct selection *selection, const struct syscall_table *syscalls,
		    enum output_format format, uint64_t top)
{
	struct document document = { .format = format };
	struct json *json = document_json(&document);

	add_summary(&document, selection, syscalls);
	if (format == FORMAT_CSV && syscalls->runs > 1)
		log_message("these are medians of %zu runs", syscalls->runs);
	document_heading(&document, selection, 0);
	json_number(json, "runs", syscalls->runs);
	json_number(json, "total_ns", syscalls->totals[SYSCALL_TIME]);
	json_number(json, "calls", syscalls->totals[SYSCALL_CALLS]);
	json_number(json, "errors", syscalls->totals[SYSCALL_ERRORS]);
	json_number(json, "unfinished", syscalls->totals[SYSCALL_UNFINISHED]);

	struct table *table = table_open(&document, "syscalls", TABLE_RULED);

	table_titles(table);
	put_row(table, &(struct syscall_row){ .name = "" }, 0, false);
	for (size_t i = 0; i < MIN(syscalls->rows.count, top ?: SIZE_MAX); i++) {
		const struct syscall_row *row = &syscalls->rows.items[i];

		if (format != FORMAT_TEXT || row->figures[SYSCALL_CALLS] ||
		    row->figures[SYSCALL_TIME])
			put_row(table, row, syscalls->totals[SYSCALL_TIME], format == FORMAT_TEXT);
	}
	table_close(table);
	print_unfinished(&document, syscalls);
	document_end(&document);
}
