/*
 * Tells real changes from noise. A machine's speed wanders, within a series and from one to the
 * next, so each time is tested twice: as it is, and against the speed of the other functions in its
 * run. Both tests leave out the time that a thread was preempted, which is other programs' doing.
 */
#pragma once

#include "analysis/diff/diff.h"

/* Gives a row's figure in each run, the old runs first. If calm, preempted time is left out. */
void diff_gather(const struct diff *diff, const struct diff_row *row, enum measure measure,
		 bool calm, double *values);

static inline size_t diff_run_count(const struct diff *diff)
{
	return diff->old->runs.count + diff->new->runs.count;
}

/* Contrasts the values that diff_gather gives. */
struct contrast diff_contrast(const struct diff *diff, const double *values, enum measure measure);

/* Sets the drift, and every verdict. Each side must have two runs or more. */
void judge_changes(struct diff *diff);
