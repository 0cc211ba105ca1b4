#include "analysis/profile/syscalls.h"

#include <ctype.h>
#include <stdlib.h>

#include "analysis/read/annotations.h"
#include "analysis/read/runs.h"
#include "analysis/statistics/medians.h"
#include "base/text.h"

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

static void count_error(struct syscall_row *row, struct cursor items)
{
	struct syscall_error found = { .count = 1 };

	if (!find_error(items, found.name))
		return;
	row->figures[SYSCALL_ERRORS]++;
	vector_each(error, &row->errors) {
		if (!strcmp(error->name, found.name)) {
			error->count++;
			return;
		}
	}
	if (row->errors.count < MAX_ERROR_NAMES)
		vector_push(&row->errors, found);
}

static void count_call(struct syscall_row *row, const struct event *entry, const struct event *exit,
		       struct cursor items)
{
	if (exit->flags & EVENT_UNFINISHED) {
		row->figures[SYSCALL_UNFINISHED]++;
		return;
	}
	row->figures[SYSCALL_TIME] += exit->time - entry->time;
	row->figures[SYSCALL_CALLS] += !(entry->flags & EVENT_RESUMED);
	count_error(row, items);
}

/* The places are by site: one more than a row's index, or 0 for any other call. */
static void count_thread(struct syscall_table *table, const uint32_t *places,
			 const struct selection *selection, uint32_t thread)
{
	struct event events[EVENT_BATCH], entry = { 0 };
	struct selection_reader reader;

	selection_reader_init(&reader, selection, thread);
	for (size_t count; (count = selection_read_sites(&reader, events));) {
		struct cursor annotations =
			cursor_over(reader.annotations.items, reader.annotations.count);

		for (const struct event *event = events; event < events + count; event++) {
			if (event->flags & EVENT_PAUSE)
				continue;

			struct cursor items = annotations_of(event, &annotations);

			if (!event->site && places[entry.site])
				count_call(&table->rows.items[places[entry.site] - 1], &entry,
					   event, items);
			entry = *event;
		}
	}
	selection_reader_deinit(&reader);
}

static uint32_t *make_rows(struct syscall_table *table, const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	uint32_t *places = NEW_ARRAY(uint32_t, trace->sites.count);
	AUTO_FREE uint32_t *by_function = NEW_ARRAY(uint32_t, selection->names.functions.count);

	for (size_t site = 1; site < trace->sites.count; site++) {
		uint32_t function = selection->names.by_site[site];
		const char *name = selection->names.functions.items[function].name;

		if (trace->sites.items[site].style != HOOK_SYSCALL)
			continue;
		if (!by_function[function]) {
			name += text_starts_with(name, SYSCALL_PREFIX) ? strlen(SYSCALL_PREFIX) : 0;
			vector_push(&table->rows, (struct syscall_row){ .name = name });
			by_function[function] = (uint32_t)table->rows.count;
		}
		places[site] = by_function[function];
	}
	return places;
}

/* Moves a run's figures to the medians. Those of errors are numbered as they come. */
static void end_run(struct syscall_table *table, struct medians *medians, size_t *last_figure)
{
	size_t figure = 0;

	vector_each(row, &table->rows) {
		for (int i = 0; i < SYSCALL_FIGURES; i++, figure++)
			if (row->figures[i])
				medians_add(medians, figure, row->figures[i]);
		memset(row->figures, 0, sizeof(row->figures));
		vector_each(error, &row->errors) {
			error->figure = error->figure ?: ++*last_figure;
			if (error->count)
				medians_add(medians, error->figure, error->count);
			error->count = 0;
		}
	}
}

static int by_count(const void *left, const void *right)
{
	const struct syscall_error *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

static void take_medians(struct syscall_table *table, struct medians *medians)
{
	size_t figure = 0, kept = 0;

	vector_each(row, &table->rows) {
		uint64_t any = 0;

		for (int i = 0; i < SYSCALL_FIGURES; i++) {
			any |= row->figures[i] = medians_get(medians, figure++).median;
			table->totals[i] += row->figures[i];
		}
		vector_each(error, &row->errors)
			error->count = medians_get(medians, error->figure).median;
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

	AUTO_FREE uint32_t *places = make_rows(table, selection);
	AUTO_MEDIANS medians = { .runs = runs.count };
	size_t last_figure = table->rows.count * SYSCALL_FIGURES;

	for (size_t run = 0; run < runs.count; run++) {
		struct selection part = selection_of_run(selection, &runs, run);

		part.with_annotations = true;
		vector_each(thread, &part.threads)
			count_thread(table, places, &part, *thread);
		end_run(table, &medians, &last_figure);
	}
	take_medians(table, &medians);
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
