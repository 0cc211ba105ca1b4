/* What a running recording's functions have done from one look to the next, for `ftr top`. */
#pragma once

#include "control/link.h"
#include "record/pipeline/tally.h"

enum round_order {
	ROUND_BY_SELF,
	ROUND_BY_TOTAL,
	ROUND_BY_CALLS,
	ROUND_BY_NAME,
};

struct round_row {
	const char *name; /* demangled */
	uint64_t calls, self, total; /* nanoseconds, with those of calls that are still open */
};

struct watched_function {
	char *name;
	struct tally_row so_far;
};

/* All zero but for the link to begin with. */
struct rounds {
	struct link link;
	VECTOR(struct watched_function) functions; /* by number */
	uint64_t ticks;

	/* The last round. */
	uint64_t end, length; /* nanoseconds */
	enum tracing_state state;
	uint64_t threads;
	VECTOR(struct round_row) rows;
	uint64_t calls, time; /* of all rows; the time is the sum of their self times */
};

void rounds_deinit(struct rounds *rounds);

/* The first has no rows, and only starts the counting. False if the recorder gave no answer. */
bool rounds_take(struct rounds *rounds);
void rounds_sort(struct rounds *rounds, enum round_order order);

/* For a count in the last round. */
double rounds_per_second(const struct rounds *rounds, uint64_t count);

const char *rounds_state_name(const struct rounds *rounds);

/* One line on the last round, which the caller frees. */
char *rounds_summary(const struct rounds *rounds);
