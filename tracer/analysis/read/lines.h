/* The source lines that a trace's sampled addresses are on. Sampled addresses with no line go
 * together by function. */
#pragma once

#include "analysis/read/names.h"

struct line {
	const char *file; /* empty if unknown */
	uint64_t number; /* or 0 */
	uint32_t function; /* that of one of its sampled addresses: inlining can put a line in
			      several */
};

/* Must not outlive its trace. */
struct lines {
	VECTOR(struct line) all; /* by file, then by number */
	uint32_t *by_address;
};

void lines_init(struct lines *lines, const struct trace *trace, const struct names *names);
void lines_deinit(struct lines *lines);

/* Gives each line the function of its most sampled sampled address. */
void lines_choose_functions(struct lines *lines, const struct trace *trace,
			    const struct names *names, const uint64_t *samples_by_address);
