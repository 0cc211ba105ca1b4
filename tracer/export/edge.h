/* What a timeline is made of. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* The name of an edge that is a mark. Its details are just its text, which is safe to print. */
#define MARK_NAME UINT32_MAX

/* A slice's beginning or end, or a mark. Time never falls within a thread. */
struct edge {
	uint64_t time;
	uint32_t name;
	bool begins;
	uint32_t details; /* 0 if it has none; else for slices_details */
	uint64_t task; /* whose track it is on; 0 for the thread's */
	bool begins_track; /* it is the task's first */
};

typedef VECTOR(struct edge) edge_list;
