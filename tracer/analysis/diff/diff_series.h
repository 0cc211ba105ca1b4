/* One side of a comparison: what each function, or each call path, took in each run. */
#pragma once

#include "analysis/diff/diff_names.h"
#include "analysis/overhead/overhead.h"

enum measure {
	MEASURE_TOTAL,
	MEASURE_SELF,
	MEASURE_CALLS,
	MEASURES
};

/* "total", "self" or "calls". */
const char *measure_name(enum measure measure);

struct series_place {
	uint32_t parent; /* an earlier place; always 0 unless they are paths */
	uint32_t identity;
};

struct amounts {
	uint64_t of[MEASURES];
	uint64_t preempted[MEASURE_CALLS]; /* the part of each time */
};

/* By place, up to the last that was known by then. */
typedef VECTOR(struct amounts) run_amounts;

/* All zero but the first two to begin with. */
struct series {
	bool by_path;
	bool with_samples; /* they split self time as in a report; cleared if a trace has none */
	struct identities identities;
	VECTOR(struct series_place) places; /* 0 is the whole program */
	struct map by_parent_and_identity;
	VECTOR(run_amounts) runs;
	size_t cells; /* in all of those */
	struct selection latest; /* describes the series */
	struct overhead overhead; /* of all its traces */
	bool has_gaps; /* a trace was incomplete, or had lost calls */
	const char *cut; /* why one ended early, as gap_phrase says; or NULL */
};

/* Adds each of its runs, and takes it over, leaving it zero. Fails if there is too much to hold. */
bool series_add(struct series *series, struct selection *selection);
void series_deinit(struct series *series);

double series_preempted_share(const struct series *series);

#define AUTO_SERIES CLEANUP(series_deinit) struct series
