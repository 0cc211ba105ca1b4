#include "analysis/profile/value_rows.h"

#include "analysis/read/annotations.h"
#include "analysis/read/calls.h"
#include "base/map.h"
#include "base/order.h"

/* It takes deep recursion with thousands of rows at each level to get here. */
#define MAX_NESTED_TIMES (1 << 22)

/*
 * A call's row is known only once its result is, so nesting cannot be counted on the way in.
 * Instead a call within another of its function leaves its time, which that one deducts if it has
 * the same row.
 */
struct nested_time {
	uint64_t call; /* the number of the first call that it covers */
	uint64_t time;
};

struct entry {
	struct value_row row;
	VECTOR(struct nested_time) nested;
};

struct function_rows {
	uint32_t plain, rest; /* rows, or 0 */
	uint32_t with_values; /* how many it has */
};

struct value_table {
	VECTOR(struct entry) entries; /* by row; 0 is blank */
	struct map by_hash;
	struct function_rows *functions;
	byte_buffer values; /* those being looked up */
	size_t bytes, nested_times;
};

static uint32_t add_row(struct value_table *table, uint32_t function, bool is_rest)
{
	vector_push(&table->entries,
		    (struct entry){ .row = { .function = function, .is_rest = is_rest } });
	return (uint32_t)table->entries.count - 1;
}

static uint32_t row_of(struct value_table *table, uint32_t function, struct cursor entry,
		       struct cursor exit)
{
	struct function_rows *rows = &table->functions[function];
	byte_buffer *values = &table->values;
	struct annotation item;

	for (values->count = 0; annotation_find(&entry, ANNOTATION_ARGUMENT, &item);)
		annotation_put(values, item.kind, item.bytes.at, cursor_left(&item.bytes));
	if (annotation_find(&exit, ANNOTATION_RESULT, &item))
		annotation_put(values, item.kind, item.bytes.at, cursor_left(&item.bytes));
	if (!values->count)
		return rows->plain = rows->plain ?: add_row(table, function, false);

	const size_t cost = sizeof(struct entry) + sizeof(struct call_times) + values->count;
	uint64_t key = map_key_of(values->items, values->count, function);
	uint32_t found;

	for (; (found = map_get(&table->by_hash, key)); key++) {
		const struct value_row *row = &table->entries.items[found].row;

		if (row->function == function && row->values.count == values->count &&
		    !memcmp(row->values.items, values->items, values->count))
			return found;
	}
	if (rows->with_values == MAX_VALUE_ROWS || table->bytes + cost > MAX_VALUE_BYTES)
		return rows->rest = rows->rest ?: add_row(table, function, true);
	rows->with_values++;
	table->bytes += cost;
	found = add_row(table, function, false);
	put_bytes(&table->entries.items[found].row.values, values->items, values->count);
	map_put(&table->by_hash, key, found);
	return found;
}

/* How many of the open calls began before that one. */
static size_t depth_of(const struct call_reader *reader, uint64_t call)
{
	return vector_count_leading(open, &reader->callers, open->number < call);
}

/* Times within the same open calls are joined, so that a row has at most one for each. */
static void leave_time(struct value_table *table, struct entry *entry,
		       const struct call_reader *reader, const struct call *call)
{
	struct nested_time *times = entry->nested.items;
	size_t *count = &entry->nested.count;

	for (; *count > 1 &&
	       depth_of(reader, times[*count - 2].call) == depth_of(reader, times[*count - 1].call);
	     --*count, table->nested_times--)
		times[*count - 2].time += times[*count - 1].time;
	if (*count && table->nested_times >= MAX_NESTED_TIMES) {
		times[*count - 1].time += call->total;
		return;
	}
	vector_push(&entry->nested, (struct nested_time){ call->number, call->total });
	table->nested_times++;
}

static uint64_t take_nested_time(struct value_table *table, struct entry *entry, uint64_t call)
{
	uint64_t time = 0;

	for (; entry->nested.count && vector_last(&entry->nested).call > call;
	     table->nested_times--)
		time += entry->nested.items[--entry->nested.count].time;
	return time;
}

struct value_table *value_table_create(const struct names *names)
{
	struct value_table *table = NEW(struct value_table);

	table->functions = NEW_ARRAY(struct function_rows, names->functions.count);
	vector_grow(&table->entries, 1);
	return table;
}

void value_table_destroy(struct value_table *table)
{
	if (!table)
		return;
	vector_each(entry, &table->entries) {
		vector_deinit(&entry->row.values);
		vector_deinit(&entry->nested);
	}
	vector_deinit(&table->entries);
	map_deinit(&table->by_hash);
	free(table->functions);
	vector_deinit(&table->values);
	free(table);
}

const struct value_row *value_table_row(const struct value_table *table, size_t number)
{
	return &table->entries.items[number].row;
}

void value_table_read(struct value_table *table, const struct selection *selection,
		      struct call_time_table *call_times, struct metrics *sums)
{
	AUTO_CALL_READER reader;

	call_reader_init(&reader, selection, READ_ANNOTATIONS);
	for (struct call call; call_reader_next(&reader, &call);) {
		const uint32_t row =
			row_of(table, call.function, reader.entry_items, reader.exit_items);
		struct entry *entry = &table->entries.items[row];
		const bool is_call = !(call.flags & EVENT_RESUMED);

		metrics_add(sums, METRIC_TIME, FIGURE_TOTAL, row,
			    call.total - take_nested_time(table, entry, call.number));
		if (!call.is_outermost)
			leave_time(table, entry, &reader, &call);
		metrics_add(sums, METRIC_TIME, FIGURE_SELF, row, call.self);
		metrics_add(sums, METRIC_TIME, FIGURE_SELF, 0, call.self);
		metrics_add(sums, METRIC_CALLS, FIGURE_SELF, row, is_call);
		metrics_add(sums, METRIC_CALLS, FIGURE_SELF, 0, is_call);
		if (call_times && is_call)
			call_time_table_add(call_times, row, call.total, call.self);
	}
	/* The next reading numbers its calls afresh. */
	vector_each(entry, &table->entries)
		entry->nested.count = 0;
	table->nested_times = 0;
}
