/* Copies one thread's events, waits and samples into a merged trace, a block at a time. */
#pragma once

#include "trace/merge/merge_tables.h"

struct merge_input {
	struct trace *trace;
	struct merged_tables *tables;
	struct renumbering numbers;
	uint64_t shift; /* nanoseconds to add to its times */
	bool aggregates; /* events are to become paths */
};

void merge_thread(struct merge_input *input, uint32_t thread, uint32_t new_thread);
