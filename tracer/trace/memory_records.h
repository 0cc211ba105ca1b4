/*
 * The records of a writer that has no file (see trace_writer_init_in_memory), and saving whole
 * traces from them, any number of times.
 */
#pragma once

#include "trace/writer.h"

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

/* Forgets unwanted records. A file's numbers have no gaps, so the type must be in own_types. */
void memory_table_sift(struct memory_table *table,
		       bool (*is_wanted)(const struct memory_record *entry, void *context),
		       void *context);

struct trace_saving {
	uint32_t own_types; /* a bit for each type of record that is left to put_blocks */
	void (*put_blocks)(struct trace_writer *file, void *context); /* after the records */
	void *context;
	struct trace_end *end; /* written last, so put_blocks may change it */
	uint64_t size, calls; /* of the file, once it is saved */
};

/* Writes a whole trace to an empty file. Returns 0 or an errno. */
int trace_save(const struct trace_writer *memory, struct trace_saving *saving, int fd);
