#include "analysis/statistics/estimates.h"

#include <sys/param.h>

/* The standard error of a compensated time, as a multiple of the hooks' cost that was taken out. */
#define ERROR_IN_HOOKS 1
/* What all functions have in common. */
struct pool {
	double period; /* the mean weight of a sample */
	double scale; /* makes up for samples that are missing at random */
	double unsampled_share; /* of each function's shortfall, the part that no sample could see
				 */
	double excess, doubtful, hooks; /* sums, weighted by the trust in each function's samples */
};

static double sampled_time(const struct estimates *estimates, double scale)
{
	return scale * (double)estimates->sampled + (double)estimates->moved;
}

static double shortfall(const struct estimates *estimates)
{
	return MAX((double)estimates->measured - sampled_time(estimates, 1), 0);
}

/*
 * Samples miss some time, which shows in the sum and must not be taken for an error of the measured
 * times. If the kernel may not be sampled, it is in the functions whose samples fall short.
 * Otherwise samples were lost, or a hypervisor took the CPU away, and that may have hit any
 * function.
 */
static void allow_for_unsampled(struct pool *pool, const struct estimates *all, size_t functions,
				bool has_kernel)
{
	double unsampled = 0, sampled = 0, in_doubt = 0;

	for (const struct estimates *each = all; each < all + functions; each++) {
		const double doubted = MIN(shortfall(each), (double)each->doubtful);

		sampled += (double)each->sampled + (double)each->sampled_hooks;
		unsampled +=
			(double)each->measured + (double)each->hooks - (shortfall(each) - doubted);
		in_doubt += doubted;
	}
	unsampled = MAX(unsampled - sampled, 0);
	pool->scale = has_kernel ? 1 + unsampled / MAX(sampled, 1) : 1;
	pool->unsampled_share = has_kernel ? 0 : MIN(unsampled / MAX(in_doubt, 1), 1);
}

/* By how much the samples exceed the measured time. */
static double excess_of(const struct estimates *estimates, const struct pool *pool)
{
	const double excess = sampled_time(estimates, pool->scale) - (double)estimates->measured;

	return excess > 0 ? MIN(excess, (double)doubt_of_hooks(estimates->hooks)) :
			    MAX(excess, -(double)estimates->doubtful) * (1 - pool->unsampled_share);
}

/* The weight of the samples, from 0 to 1. The variance of n samples' time is n periods squared. */
static double trust_in(const struct estimates *estimates, const struct pool *pool)
{
	const double error = ERROR_IN_HOOKS * (double)estimates->hooks;
	const double time = MAX((double)MAX(estimates->sampled, estimates->measured), pool->period);

	return error * error / (error * error + pool->period * time);
}

static struct correction correction_of(const struct estimates *estimates, const struct pool *pool)
{
	const double trust = trust_in(estimates, pool);
	const double doubtful = (double)estimates->doubtful, hooks = (double)estimates->hooks;
	/* A function with few samples is taken to err as those with many do. */
	const double usual =
		pool->excess * (pool->excess < 0 ? doubtful / pool->doubtful : hooks / pool->hooks);
	const double change = trust * excess_of(estimates, pool) + (1 - trust) * usual;

	if (change < 0)
		return (struct correction){ .less = (uint32_t)(CORRECTION_ONE *
							       MIN(-change / doubtful, 1)) };
	return (struct correction){ .more = (uint32_t)(CORRECTION_ONE * MIN(change / MAX(hooks, 1),
									    DOUBT_IN_HOOKS)) };
}

void combine_estimates(const struct estimates *estimates, size_t functions, bool has_kernel,
		       struct correction *corrections)
{
	struct pool pool = { 0 };
	double sampled = 0, samples = 0;

	allow_for_unsampled(&pool, estimates, functions, has_kernel);
	for (size_t i = 0; i < functions; i++) {
		sampled += (double)estimates[i].sampled;
		samples += (double)estimates[i].samples;
	}
	pool.period = sampled / MAX(samples, 1);
	/* As if one more period had been measured rightly, so that a few samples move little. */
	pool.doubtful = pool.hooks = pool.period;
	for (size_t i = 0; sampled > 0 && i < functions; i++) {
		const double trust = trust_in(&estimates[i], &pool);

		pool.excess += trust * excess_of(&estimates[i], &pool);
		pool.doubtful += trust * (double)estimates[i].doubtful;
		pool.hooks += trust * (double)estimates[i].hooks;
	}
	for (size_t i = 0; i < functions; i++)
		corrections[i] = sampled > 0 ? correction_of(&estimates[i], &pool) :
					       (struct correction){ 0 };
}
