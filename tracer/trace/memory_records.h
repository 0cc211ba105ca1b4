/*
 * The latest form of each record, for a writer that has no file; see trace_writer_init_in_memory.
 */
#pragma once

#include "trace/records.h"

struct memory_record {
	uint32_t number, size;
	uint8_t *bytes; /* as in a file, so beginning with the number */
};

/* In order of number. */
struct memory_table {
	VECTOR(struct memory_record) records;
};

void memory_table_deinit(struct memory_table *table);

/* Replaces any with that number. The bytes are copied. */
void memory_table_put(struct memory_table *table, uint32_t number, const byte_buffer *bytes);

/* NULL if there is none. Valid until the table changes. */
const struct memory_record *memory_table_find(const struct memory_table *table, uint32_t number);

/* The record needs record_deinit. */
void memory_record_take(const struct memory_record *entry, enum block_type type, void *record);

/* Forgets unwanted records. Numbers in a file have no gaps, so saving must renumber the rest. */
void memory_table_sift(struct memory_table *table,
		       bool (*is_wanted)(const struct memory_record *entry, void *context),
		       void *context);
