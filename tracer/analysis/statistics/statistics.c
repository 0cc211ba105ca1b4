#include "analysis/statistics/statistics.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/order.h"

/* With more degrees of freedom, the t distribution hardly changes. */
#define MAX_FREEDOM 200

uint64_t median_of(uint64_t *values, size_t count)
{
	if (!count)
		return 0;
	qsort(values, count, sizeof(*values), compare_uint64);

	uint64_t low = values[(count - 1) / 2], high = values[count / 2];

	return high - (high - low) / 2;
}

struct typical typical_of(uint64_t *values, size_t count)
{
	uint64_t median = median_of(values, count);

	for (size_t i = 0; i < count; i++)
		values[i] = values[i] > median ? values[i] - median : median - values[i];
	return (struct typical){ median, median_of(values, count) };
}

double median_of_reals(double *values, size_t count)
{
	if (!count)
		return 0;
	qsort(values, count, sizeof(*values), compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct trimmed {
	double mean;
	double kept; /* how many values the mean is taken over */
	/* These are the deviations of the winsorized values from their own mean. */
	double *deviations;
};

static struct trimmed trim(const double *values, size_t count, bool trims)
{
	size_t cut = trims ? count / 5 : 0;
	double *work = memcpy(NEW_ARRAY(double, count), values, count * sizeof(*values));
	double sum = 0;

	qsort(work, count, sizeof(*work), compare_doubles);
	for (size_t i = cut; i < count - cut; i++)
		sum += work[i];

	double low = work[cut], high = work[count - cut - 1];
	double centre = (sum + (double)cut * (low + high)) / (double)count;
	double kept = (double)(count - 2 * cut);

	for (size_t i = 0; i < count; i++)
		work[i] = fmin(fmax(values[i], low), high) - centre;
	return (struct trimmed){ sum / kept, kept, work };
}

static double covariance_of(const struct trimmed *a, const struct trimmed *b, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += a->deviations[i] * b->deviations[i];
	return sum / (a->kept * (a->kept - 1));
}

struct contrast contrast_of(const struct two_series *samples, bool trims)
{
	struct trimmed old = trim(samples->old, samples->old_count, trims);
	struct trimmed new = trim(samples->new, samples->new_count, trims);
	struct contrast contrast = { .old = old.mean, .new = new.mean };

	if (old.kept > 1 && new.kept > 1) {
		double a = contrast.old_variance = covariance_of(&old, &old, samples->old_count);
		double b = contrast.new_variance = covariance_of(&new, &new, samples->new_count);
		double freedom = fmin(old.kept, new.kept) - 1;

		if (samples->paired)
			contrast.covariance = covariance_of(&old, &new, samples->old_count);
		else if (a + b > 0) /* Welch's approximation */
			freedom = (a + b) * (a + b) /
				  (a * a / (old.kept - 1) + b * b / (new.kept - 1));
		contrast.freedom = (unsigned)lround(fmin(freedom, MAX_FREEDOM));
	}
	free(old.deviations);
	free(new.deviations);
	return contrast;
}

/* The chance that Student's t is further than this t from 0, by its finite series. */
static double chance_beyond(double t, unsigned freedom)
{
	double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
	double term = freedom % 2 ? cosine : 1, sum = 0;

	for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return 1 - (freedom % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum);
}

static double t_for_95_percent(unsigned freedom)
{
	static double known[MAX_FREEDOM + 1];

	if (freedom && known[freedom] == 0) {
		double t = 0;

		for (int bit = 3; bit > -30; bit--)
			if (chance_beyond(t + ldexp(1, bit), freedom) > 0.05)
				t += ldexp(1, bit);
		known[freedom] = t;
	}
	return known[freedom];
}

/* The standard error of new - scale * old. */
static double error_of(const struct contrast *contrast, double scale)
{
	return sqrt(fmax(0, contrast->new_variance + scale * scale * contrast->old_variance -
				    2 * scale * contrast->covariance));
}

bool contrast_is_significant(const struct contrast *contrast, double chance)
{
	double distance = fabs(contrast->new - contrast->old), error = error_of(contrast, 1);

	return contrast->freedom && distance > 0 &&
	       (error == 0 || chance_beyond(distance / error, contrast->freedom) < chance);
}

double contrast_margin(const struct contrast *contrast)
{
	return t_for_95_percent(contrast->freedom) * error_of(contrast, 1);
}

double contrast_ratio_margin(const struct contrast *contrast)
{
	if (contrast->old == 0)
		return 0;
	return t_for_95_percent(contrast->freedom) *
	       error_of(contrast, contrast->new / contrast->old) / contrast->old;
}
