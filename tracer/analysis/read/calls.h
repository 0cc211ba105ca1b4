/* The selected calls one at a time, each as it ends. Sums come quicker from a profile. */
#pragma once

#include "analysis/read/selection.h"

struct call {
	uint64_t number; /* from 1, in the order of entry */
	uint32_t site, function;
	uint32_t flags; /* of its entry and its exit */
	bool is_outermost; /* of the open calls of its function */
	uint64_t start, end; /* on the timeline's clock */
	uint64_t total, self;
	uint64_t blocked, preempted; /* parts of the total, with READ_WAITS */
	uint64_t own_end; /* on the clock of durations, like the total */
	size_t arguments; /* where the items of its entry begin in the reader's buffer */
};

/* A reader must not move. */
struct call_reader {
	/* These describe the call that was given last. */
	VECTOR(struct call) callers; /* outermost first; they have no times but their starts */
	size_t thread; /* its index in selection.threads */
	struct cursor entry_items, exit_items; /* its annotations, if the flags ask for them */

	const struct selection *selection;
	unsigned flags;
	uint64_t entries;
	uint64_t blocked, preempted; /* so far */
	uint32_t *nesting; /* by function: how many calls are open */
	byte_buffer arguments; /* the annotations of the open calls' entries */
	struct selection_reader reader;
	bool is_reading;
	struct event events[EVENT_BATCH];
	size_t next, count;
	struct cursor annotations; /* of the events from next on */
};

/* The flags may be READ_ANNOTATIONS and READ_WAITS. */
void call_reader_init(struct call_reader *reader, const struct selection *selection,
		      unsigned flags);
void call_reader_deinit(struct call_reader *reader);

#define AUTO_CALL_READER CLEANUP(call_reader_deinit) struct call_reader

/* Goes through one thread after another. Resumed calls are among those given. */
bool call_reader_next(struct call_reader *reader, struct call *call);
