/*
 * The median over runs of each of many numbered figures. A figure that a run does not give is 0
 * there, and takes no memory.
 */
#pragma once

#include "analysis/statistics/statistics.h"
#include "base/memory.h"

/* Set runs, and leave the rest zero. */
struct medians {
	size_t runs;
	VECTOR(struct given_figure {
		uint64_t value;
		size_t earlier; /* the same figure's place plus one, or 0 */
	}) given;
	VECTOR(size_t) latest; /* by figure, likewise */
	VECTOR(uint64_t) values;
};

void medians_deinit(struct medians *medians);

#define AUTO_MEDIANS CLEANUP(medians_deinit) struct medians

/* At most once for each figure in each run. */
void medians_add(struct medians *medians, size_t figure, uint64_t value);

struct typical medians_get(struct medians *medians, size_t figure);
