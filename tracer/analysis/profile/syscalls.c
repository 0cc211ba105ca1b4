#include "analysis/profile/syscalls.h"

#include <ctype.h>
#include <stdlib.h>

#include "analysis/profile/medians.h"
#include "analysis/read/annotations.h"
#include "analysis/read/calls.h"
#include "base/text.h"

/* Each figure of each system call is a row of counts. The rows of named errors follow those. */
struct counting {
	struct syscall_table *table;
	uint32_t *row_numbers; /* by function: one more than its index in the table, or 0 */
	size_t rows;
};

/* A failure's result is its error's name after a minus sign. */
static bool find_error(struct cursor items, char name[ERROR_NAME_SIZE])
{
	struct annotation item;

	while (annotation_find(&items, ANNOTATION_RESULT, &item)) {
		size_t length = 0;

		if (take_byte(&item.bytes) != '-')
			continue;
		for (int c; length + 1 < ERROR_NAME_SIZE &&
			    (isupper(c = take_byte(&item.bytes)) || isdigit(c) || c == '_');)
			name[length++] = (char)c;
		name[length] = '\0';
		return *name == 'E';
	}
	return false;
}

static void count_error(struct counting *counting, struct syscall_row *row,
			struct syscall_error found, struct metrics *counts)
{
	size_t i = 0;

	while (i < row->errors.count && strcmp(row->errors.items[i].name, found.name) != 0)
		i++;
	if (i == MAX_ERROR_NAMES)
		return;
	if (i == row->errors.count) {
		found.row = counting->rows++;
		vector_push(&row->errors, found);
	}
	metrics_add(counts, METRIC_CALLS, FIGURE_SELF, row->errors.items[i].row, 1);
}

static bool count_run(void *context, const struct run *run, struct metrics *counts)
{
	struct counting *counting = context;
	AUTO_CALL_READER reader;

	call_reader_init(&reader, &run->selection, READ_ANNOTATIONS);
	for (struct call call; call_reader_next(&reader, &call);) {
		const size_t row_number = counting->row_numbers[call.function];
		struct syscall_error error = { 0 };

		if (!row_number)
			continue;

		const bool has_returned = !(call.flags & EVENT_UNFINISHED);
		const uint64_t figures[SYSCALL_FIGURES] = {
			[SYSCALL_TIME] = has_returned ? call.total : 0,
			[SYSCALL_CALLS] = has_returned && !(call.flags & EVENT_RESUMED),
			[SYSCALL_ERRORS] =
				has_returned && find_error(reader.exit_items, error.name),
			[SYSCALL_UNFINISHED] = !has_returned,
		};

		for (int i = 0; i < SYSCALL_FIGURES; i++)
			metrics_add(counts, METRIC_CALLS, FIGURE_SELF,
				    (row_number - 1) * SYSCALL_FIGURES + i, figures[i]);
		if (figures[SYSCALL_ERRORS])
			count_error(counting, &counting->table->rows.items[row_number - 1], error,
				    counts);
	}
	return true;
}

/* Returns each function's row number, which counts from 1. The caller frees them. */
static uint32_t *make_rows(struct syscall_table *table, const struct selection *selection)
{
	uint32_t *row_numbers = NEW_ARRAY(uint32_t, selection->names.functions.count);

	for (size_t site = 1; site < selection->trace->sites.count; site++) {
		uint32_t function = selection->names.by_site[site];
		const char *name = selection->names.functions.items[function].name;

		if (selection->trace->sites.items[site].style != HOOK_SYSCALL ||
		    row_numbers[function])
			continue;
		name += text_starts_with(name, SYSCALL_PREFIX) ? strlen(SYSCALL_PREFIX) : 0;
		vector_push(&table->rows, (struct syscall_row){ .name = name });
		row_numbers[function] = (uint32_t)table->rows.count;
	}
	return row_numbers;
}

static int by_count(const void *left, const void *right)
{
	const struct syscall_error *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

/* Leaves out the rows and the errors whose counts are all 0. */
static void fill_rows(struct syscall_table *table, const struct metrics *counts)
{
	size_t figure = 0, kept = 0;

	vector_each(row, &table->rows) {
		uint64_t any = 0;

		for (int i = 0; i < SYSCALL_FIGURES; i++) {
			any |= row->figures[i] = calls_of(counts, figure++);
			table->totals[i] += row->figures[i];
		}
		vector_each(error, &row->errors)
			error->count = calls_of(counts, error->row);
		vector_sort(&row->errors, by_count);
		while (row->errors.count && !vector_last(&row->errors).count)
			row->errors.count--;
		if (any)
			table->rows.items[kept++] = *row;
		else
			vector_deinit(&row->errors);
	}
	table->rows.count = kept;
}

void syscall_table_init(struct syscall_table *table, const struct selection *selection)
{
	AUTO_RUNS runs = { 0 };

	runs_init(&runs, selection);
	*table = (struct syscall_table){ .runs = runs.count };

	AUTO_FREE uint32_t *row_numbers = make_rows(table, selection);
	AUTO_METRICS counts = { 0 };

	take_medians(&counts, &runs, count_run,
		     &(struct counting){ table, row_numbers, table->rows.count * SYSCALL_FIGURES });
	fill_rows(table, &counts);
}

void syscall_table_deinit(struct syscall_table *table)
{
	vector_each(row, &table->rows)
		vector_deinit(&row->errors);
	vector_deinit(&table->rows);
}

static int by_key(const void *left, const void *right, void *argument)
{
	const struct syscall_row *a = left, *b = right;
	const enum syscall_figure key = *(enum syscall_figure *)argument;

	return (key < SYSCALL_FIGURES ? COMPARE(b->figures[key], a->figures[key]) : 0) ?:
		       strcmp(a->name, b->name);
}

void syscall_table_sort(struct syscall_table *table, enum syscall_figure key)
{
	if (table->rows.count)
		qsort_r(table->rows.items, table->rows.count, sizeof(*table->rows.items), by_key,
			&key);
}
