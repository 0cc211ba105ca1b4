/*
 * The source lines of a trace's sampled addresses. Addresses with no line go together by function.
 */
#pragma once

#include "analysis/read/names.h"

struct line {
	const char *file; /* empty if unknown */
	uint64_t number; /* or 0 */
	/*
	 * Inlining can put a line in several functions. This is that of its most sampled address.
	 */
	uint32_t function, address;
};

/* Must not outlive its trace. */
struct lines {
	VECTOR(struct line) all; /* by file, then by number */
	uint32_t *by_address;
	uint64_t *samples; /* by address */
};

void lines_init(struct lines *lines, const struct trace *trace, const struct names *names);
void lines_deinit(struct lines *lines);

void lines_count_sample(struct lines *lines, const struct names *names, uint32_t address);
