/*
 * How often one function was called right after another, within one call of their parent. A
 * thread's outermost calls count as having one parent. Calls that are filtered out do not come
 * between.
 */
#pragma once

#include "analysis/read/selection.h"
#include "base/map.h"

/* Function 0 stands for the parent's start or end, so each call is in one pair as either member. */
struct pair {
	uint32_t first, second;
	uint64_t count;
};

struct pairs {
	VECTOR(struct pair) all; /* the most frequent first, then by name */
	size_t runs; /* each count is their median */
};

void pairs_init(struct pairs *pairs, const struct selection *selection);
void pairs_deinit(struct pairs *pairs);
