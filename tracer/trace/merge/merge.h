/*
 * Joins traces that were recorded at the same time into one with a single run. Besides the
 * earliest, which describes that run, only one input is open at a time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct merge_result {
	uint64_t calls, threads, hosts, size;
};

/* NULL ends the paths, of which there is at least one. The name is the descriptor's, for messages.
 */
bool merge_traces(char *const *paths, bool aggregates, int fd, const char *name,
		  struct merge_result *result);
