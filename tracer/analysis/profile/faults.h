/*
 * The page faults of `record --faults`, by row or by node. Each goes where a sample of time at the
 * same instant would. The tracer's own are left out.
 */
#pragma once

#include "analysis/statistics/medians.h"
#include "analysis/profile/tree.h"

/* The counter that has every fault, or 0. */
uint32_t fault_counter(const struct trace *trace);

/* Counts by row and run. All zero is empty. */
struct fault_tally {
	VECTOR(struct row_faults {
		uint32_t row;
		struct faults faults;
	}) all;
	struct map numbers; /* by run and row */
};

void fault_tally_add(struct fault_tally *tally, uint64_t run, uint32_t row, struct faults more);
void fault_tally_deinit(struct fault_tally *tally);

/* For each of so many rows, the medians of so many runs. The caller frees them. */
struct faults *fault_tally_medians(const struct fault_tally *tally, size_t rows, size_t runs);

/* Fills tree.faults. With leaves, code that has no hooks gets nodes for its own. */
void tree_add_faults(struct tree *tree, const struct selection *selection, bool with_leaves);
