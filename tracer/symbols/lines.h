/*
 * Source lines for a batch of addresses, in one pass over .debug_line. libdw builds and sorts a
 * table of every row first, which for CPython takes as long as the whole recording.
 */
#pragma once

#include "symbols/binary.h"

struct line_query {
	uint64_t address;
	uint32_t tag; /* for the caller's own use */
	uint32_t line; /* 0 until found */
	bool is_function; /* a function begins here, and the line of its definition is wanted */
};

/* The first of the sorted queries that is at or past the address; or the end. */
struct line_query *line_query_from(struct line_query *queries, struct line_query *end,
				   uint64_t address);

/* The path is valid during the call. Calls come one at a time, but from any thread. */
typedef void line_found(void *context, const struct line_query *query, const char *path);

/* Like lines_find, but gives the main source file of each address's unit, and no line. */
void units_find(struct binary *binary, struct line_query *queries, size_t count, line_found *found,
		void *context);

/* Sorts the queries, and calls found for each that has a line. */
void lines_find(struct binary *binary, struct line_query *queries, size_t count, line_found *found,
		void *context);
