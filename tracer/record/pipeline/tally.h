/* Running totals for each function, kept only while `ftr top` watches. Times are ticks. */
#pragma once

#include "base/bytes.h"
#include "trace/event.h"

struct symbolizer;

struct tally_row {
	uint64_t calls, self, total;
};

struct running_tally {
	bool is_on;
	const struct symbolizer *symbolizer;
	VECTOR(struct tally_row) rows; /* by function number */
};

struct tally_frame {
	uint32_t function;
	bool is_outermost; /* of its function, so that recursion counts once */
	uint64_t since;
};

/* All zero has no open call. */
struct tally_thread {
	VECTOR(struct tally_frame) frames;
	VECTOR(bool) is_open; /* by function number */
	uint64_t time; /* up to which it has been counted */
};

void tally_thread_deinit(struct tally_thread *thread);

void tally_add(struct running_tally *tally, struct tally_thread *thread, const struct event *events,
	       size_t count);

/* Counts the open calls up to the time. */
void tally_settle(struct running_tally *tally, struct tally_thread *thread, uint64_t time);
