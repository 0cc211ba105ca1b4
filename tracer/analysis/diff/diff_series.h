/* One side of a comparison: what each function, or each call path, took in each run. */
#pragma once

#include "analysis/diff/diff_names.h"
#include "analysis/overhead/overhead.h"
#include "analysis/profile/tree.h"

enum measure {
	MEASURE_TOTAL,
	MEASURE_SELF,
	MEASURE_CALLS,
	MEASURES
};

/* "total", "self" or "calls". */
const char *measure_name(enum measure measure);

/* It starts as all zero, but for the first member. */
struct series {
	bool by_path;
	struct identities identities;
	/*
	 * Its keys are identities, and its root is the whole program. It is flat unless it is by
	 * path.
	 */
	struct tree tree;
	VECTOR(struct metrics) runs; /* each with a row for each node */
	size_t cells; /* in all of those */
	struct selection latest; /* describes the series */
	struct overhead overhead; /* of all its traces */
	bool has_gaps; /* a trace was incomplete, or had lost calls */
	const char *cut; /* why one ended early, as gap_phrase says; or NULL */
};

/* Adds each of its runs, and takes it over, leaving it zero. Fails if there is too much to hold. */
bool series_add(struct series *series, struct selection *selection);
void series_deinit(struct series *series);

/* What a node had in a run. If calm, the time for which it was preempted is left out. */
uint64_t series_amount(const struct metrics *run, uint32_t node, enum measure measure, bool calm);

double series_preempted_share(const struct series *series);

#define AUTO_SERIES CLEANUP(series_deinit) struct series
