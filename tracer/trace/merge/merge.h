/*
 * Joins traces that were recorded at the same time into one trace with a single run. Besides the
 * earliest input, which describes that run, only one input is open at a time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct merge_result {
	uint64_t calls, threads, hosts, size;
};

/*
 * There must be at least one path, and NULL ends them. The name is that of fd's file, for messages.
 */
bool merge_traces(char *const *paths, bool aggregates, int fd, const char *name,
		  struct merge_result *result);
