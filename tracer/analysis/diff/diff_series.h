/* One side of a comparison: what each function, or each call path, took in each run. */
#pragma once

#include "analysis/diff/diff_names.h"
#include "analysis/diff/diff_steps.h"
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

/* A series starts as all zero, but for by_path. */
struct series {
	bool by_path;
	bool lacks_samples; /* a side that has counted functions has none for them */
	/* See diff_steps.h. A caller may note the other side's steps before it adds any run. */
	struct map steps;
	struct identities identities;
	/*
	 * The tree's keys are identities, and its root is the whole program. Without by_path,
	 * every node is a child of the root.
	 */
	struct tree tree;
	VECTOR(struct metrics) runs; /* each with a row for each node */
	size_t cells; /* the rows of all runs together */
	struct selection latest; /* describes the series */
	struct overhead overhead; /* of all its traces */
	bool has_gaps; /* a trace was incomplete, or had lost calls */
	const char *cut; /* why one ended early, as gap_phrase says; or NULL */
};

/* Adds the selection's runs, and takes the selection over. Fails if there is too much to hold. */
bool series_add(struct series *series, struct selection *selection);
void series_deinit(struct series *series);

/* What a node had in a run. If calm, the time for which it was preempted is left out. */
uint64_t series_amount(const struct metrics *run, uint32_t node, enum measure measure, bool calm);

double series_preempted_share(const struct series *series);

#define AUTO_SERIES CLEANUP(series_deinit) struct series
