/* The source lines that a trace's spots are on. Spots with no line go together by routine. */
#pragma once

#include "analysis/read/names.h"

struct line {
	const char *file; /* empty if unknown */
	uint64_t number; /* or 0 */
	uint32_t routine; /* that of one of its spots: inlining can put a line in several */
};

/* Must not outlive its trace. */
struct lines {
	VECTOR(struct line) all; /* by file, then by number */
	uint32_t *by_spot;
};

void lines_init(struct lines *lines, const struct trace *trace, const struct names *names);
void lines_deinit(struct lines *lines);

/* Gives each line the routine of its most sampled spot. */
void lines_choose_routines(struct lines *lines, const struct trace *trace,
			   const struct names *names, const uint64_t *samples_by_spot);
