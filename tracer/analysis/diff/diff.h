/* Two series of runs, compared row by row. Every change is new minus old. */
#pragma once

#include "analysis/diff/diff_series.h"
#include "analysis/statistics/statistics.h"

enum verdict {
	VERDICT_UNJUDGED, /* a side has only one run */
	VERDICT_NOISE,
	VERDICT_SMALL, /* more than noise, but less than the least change that counts */
	VERDICT_DRIFT, /* more than noise, but the machine's speed may account for it */
	VERDICT_STEP, /* a budget took other steps on each side, which may account for it */
	VERDICT_REAL,
};

struct change {
	double old, new; /* the figure of a typical run */
	double calm_old, calm_new; /* the same, without the time that it was preempted */
	double margin, ratio_margin; /* see statistics.h */
	enum verdict verdict;
	bool fails; /* the change exceeds a limit */
};

#define ABSENT_NODE UINT32_MAX

struct diff_row {
	const struct identity *identity; /* the new one, if there is one; NULL for the whole */
	uint32_t parent, depth; /* an earlier row; 0 and 1 unless rows are paths */
	uint32_t old_node, new_node; /* or ABSENT_NODE */
	bool changes_step; /* a budget has put its function on another step on each side */
	struct change of[MEASURES];
};

/* The growths and the share are fractions. */
struct diff_limits {
	bool given[MEASURES];
	double growth[MEASURES];
	double least_share; /* a row with less of the whole is not held to the limits */
	bool allows_inconclusive; /* a change that is not shown to be real then passes */
};

struct diff_request {
	bool paired; /* the runs were made in turns */
	double least_change; /* a fraction; negative for the default */
	struct diff_limits limits;
};

/* A diff must not outlive its series. */
struct diff {
	const struct series *old, *new;
	struct diff_request request; /* with the default filled in */
	VECTOR(struct diff_row) rows; /* 0 is the whole program */
	bool is_judged;
	double drift; /* by what fraction most functions' time grew; 0 if that is not known */
	size_t failures; /* changes that fail */
	unsigned undecided; /* a bit for each measure whose interval, for the whole, holds its limit
			     */
};

void diff_init(struct diff *diff, struct series *old, struct series *new,
	       const struct diff_request *request);
void diff_deinit(struct diff *diff);

static inline double change_size(const struct change *change)
{
	return change->new - change->old;
}

/* The limits have been neither kept nor broken for sure. */
static inline bool diff_is_inconclusive(const struct diff *diff)
{
	return diff->undecided && !diff->failures;
}

bool diff_row_is_real(const struct diff_row *row);
bool diff_has_limits(const struct diff_limits *limits);
