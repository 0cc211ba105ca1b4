/* Rows that count a function's calls apart by the values that were captured for them. */
#pragma once

#include "analysis/profile/call_times.h"

/* Past either limit, a function's calls with new values share one row. */
#define MAX_VALUE_ROWS 10000 /* for each function */
#define MAX_VALUE_BYTES (64 << 20) /* for all rows, with their values */

struct value_row {
	uint32_t function;
	bool is_rest; /* the row that is shared */
	byte_buffer values; /* annotation items: any arguments, then any result */
};

/* The rows that readings have met. Each keeps its number from one reading to the next. */
struct value_table;

struct value_table *value_table_create(const struct names *names);
void value_table_destroy(struct value_table *table);

/* Valid until the next reading. */
const struct value_row *value_table_row(const struct value_table *table, size_t number);

/*
 * Reads a timeline, and adds to the sums and the call times as read_call_times does. A row's total
 * is the time with any of its calls on the stack.
 */
void value_table_read(struct value_table *table, const struct selection *selection,
		      struct call_time_table *call_times, struct metrics *sums);
