#include "trace/memory_records.h"

#include "base/order.h"

void memory_table_deinit(struct memory_table *table)
{
	vector_each(entry, &table->records)
		free(entry->bytes);
	vector_deinit(&table->records);
}

/* Of the first record with this number or a higher one. */
static size_t place_of(const struct memory_table *table, uint32_t number)
{
	return vector_count_leading(entry, &table->records, entry->number < number);
}

static bool has_at(const struct memory_table *table, size_t place, uint32_t number)
{
	return place < table->records.count && table->records.items[place].number == number;
}

void memory_table_put(struct memory_table *table, uint32_t number, const byte_buffer *bytes)
{
	const size_t place = place_of(table, number);

	if (has_at(table, place, number)) {
		free(table->records.items[place].bytes);
	} else {
		vector_reserve(&table->records, 1);
		memmove(table->records.items + place + 1, table->records.items + place,
			(table->records.count++ - place) * sizeof(struct memory_record));
	}
	table->records.items[place] = (struct memory_record){ number, (uint32_t)bytes->count,
							      memcpy(must(malloc(bytes->count)),
								     bytes->items, bytes->count) };
}

const struct memory_record *memory_table_find(const struct memory_table *table, uint32_t number)
{
	const size_t place = place_of(table, number);

	return has_at(table, place, number) ? &table->records.items[place] : NULL;
}

void memory_record_take(const struct memory_record *entry, enum block_type type, void *record)
{
	struct cursor bytes = cursor_over(entry->bytes, entry->size);

	take_varint(&bytes);
	record_take(&bytes, type, record);
}

void memory_table_sift(struct memory_table *table,
		       bool (*is_wanted)(const struct memory_record *entry, void *context),
		       void *context)
{
	size_t count = 0;

	vector_each(entry, &table->records) {
		if (is_wanted(entry, context))
			table->records.items[count++] = *entry;
		else
			free(entry->bytes);
	}
	table->records.count = count;
}
