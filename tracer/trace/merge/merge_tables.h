/* Copies the records that describe code into a merged trace, where equal records share a number. */
#pragma once

#include "base/map.h"
#include "trace/trace.h"
#include "trace/writer.h"

struct known_record {
	size_t start, size; /* in keys */
	uint32_t number;
};

/* The caller sets the writer, and leaves the rest zero. */
struct merged_tables {
	struct trace_writer *writer;
	struct map by_hash; /* to an index in known, plus 1 */
	VECTOR(struct known_record) known;
	byte_buffer keys;
};

/* For each table of one input, the new number of each record, by its old number. */
struct renumbering {
	uint32_t *modules, *sources, *functions, *sites, *counters, *sampled_addresses;
};

/* The number of an equal record, which is written first if there is none. */
uint32_t merged_tables_add(struct merged_tables *tables, enum block_type type, const void *record);
void merged_tables_deinit(struct merged_tables *tables);

void renumbering_init(struct renumbering *numbers, struct merged_tables *tables,
		      const struct trace *input);
void renumbering_deinit(struct renumbering *numbers);
