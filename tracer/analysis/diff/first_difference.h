/* Where the calls of two runs part, thread by thread. Times and addresses play no part. */
#pragma once

#include "analysis/read/selection.h"

/* What one side does at that place. */
struct parting_step {
	uint32_t thread; /* 0 if only the other side has the thread */
	enum {
		PARTING_ENDS, /* the thread has no more calls */
		PARTING_CALLS,
		PARTING_RETURNS, /* from the last call of the path */
	} kind;
	uint32_t function;
	uint64_t time;
	byte_buffer values; /* the annotations of the call's entry, and those of any exit */
};

struct parting_frame {
	uint32_t function; /* of the old side */
	byte_buffer values; /* of its entry */
};

struct parting {
	struct parting_step sides[2];
	uint64_t calls; /* that were alike before it */
	VECTOR(struct parting_frame) path; /* the open calls, outermost first */
};

struct partings {
	VECTOR(struct parting) all; /* the earliest first */
	size_t alike_threads;
	uint64_t alike_calls; /* of those threads */
};

/*
 * Of each side's first run. Threads are paired within processes in the order of their starts: first
 * those that begin with the same function.
 */
void partings_init(struct partings *partings, const struct selection *old,
		   const struct selection *new, bool with_values);
void partings_deinit(struct partings *partings);
