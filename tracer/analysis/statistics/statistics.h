/* Robust statistics of repeated measurements, which a few wild values do not upset. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct typical {
	uint64_t median; /* for an even count, midway between the middle two, rounded up */
	uint64_t spread; /* the median absolute deviation */
};

/* Overwrites the values. The result is all zero if there are none. */
struct typical typical_of(uint64_t *values, size_t count);

/* Gives the same median alone, and sorts the values. */
uint64_t median_of(uint64_t *values, size_t count);

/* Two series of runs, old and new. If they are paired, their counts are equal. */
struct two_series {
	const double *old, *new;
	size_t old_count, new_count;
	bool paired;
};

/*
 * How far apart the means of two series are. With fewer than two runs on a side, only the means are
 * set.
 */
struct contrast {
	double old, new;
	double old_variance, new_variance, covariance; /* the variances of those means */
	unsigned freedom; /* degrees of freedom; 0 if noise cannot be judged */
};

/*
 * With trims, this is Yuen's test: each mean leaves out the lowest and the highest fifth of the
 * runs. A rank test would not do: with ten runs a side its p is never below 1e-5, which thousands
 * of functions reach by chance.
 */
struct contrast contrast_of(const struct two_series *samples, bool trims);

/* Whether noise alone makes so large a difference with less than the given chance. */
bool contrast_is_significant(const struct contrast *contrast, double chance);

/* These give half the width of the 95% confidence interval of new - old, and of new / old. */
double contrast_margin(const struct contrast *contrast);
double contrast_ratio_margin(const struct contrast *contrast);

/* Sorts the values. The median of none is 0. */
double median_of_reals(double *values, size_t count);
