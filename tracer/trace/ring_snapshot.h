/*
 * Writes what a ring has of one thread as a balanced thread of a file: the calls that were open at
 * its start are resumed, and those open at its end are unfinished. Times are nanoseconds.
 */
#pragma once

#include "trace/ring.h"
#include "trace/waits.h"

struct ring_snapshot {
	const struct ring_track *track;
	uint64_t until; /* blocks that begin later are left out */
	/* If the thread is live, its state after its last block: */
	const uint32_t *open; /* sites, outermost first */
	size_t open_count;
	const struct event *undecided; /* what its filter holds back */
	size_t undecided_count;
	struct cursor annotations; /* of those */
	bool is_waiting;
	struct wait wait;

	/* Results. */
	uint64_t first_time, last_time;
	uint64_t calls, later_calls;
};

bool ring_snapshot_is_empty(const struct ring_snapshot *part);
void ring_snapshot_write(struct ring_snapshot *part, struct trace_writer *file, uint32_t thread);
