/* A profile that counts a routine's calls apart by the values that were captured for them. */
#pragma once

#include "analysis/profile.h"

/* Past either limit, a routine's calls with new values share one row. */
#define MOST_VALUE_ROWS 10000 /* for each routine */
#define MOST_VALUE_BYTES (64 << 20) /* for all rows, with their values */

struct value_row {
	uint32_t routine;
	bool is_rest; /* the row that is shared */
	byte_buffer values; /* annotation items: any arguments, then any result */
	struct tally tally; /* its total is the time with any of its calls on the stack */
};

typedef VECTOR(struct value_row) value_rows;

/* Gives the rows that have calls or time. The profile gets only its sums, and no tallies. */
void value_rows_init(value_rows *rows, struct profile *profile, const struct selection *selection);
void value_rows_deinit(value_rows *rows);
