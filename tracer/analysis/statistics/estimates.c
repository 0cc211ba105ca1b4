#include "analysis/statistics/estimates.h"

#include <sys/param.h>

/*
 * Hooks that seldom run are cold, and cost more. So functions are pooled by how often theirs run.
 */
#define CLASSES 3
#define PERIODS_OF_HOT_HOOKS 64
/* A function says nothing of its class if less than this share of its time is in doubt. */
#define LEAST_DOUBT 0.3
/* Less would only make a few calls' sum differ from their durations by nanoseconds. */
#define LEAST_TRUST 0.01

/* Sums over the functions of one class. */
struct peers {
	double measured, sampled, doubtful, hooks;
};

/* What all functions have in common. */
struct pool {
	double period; /* the mean weight of a sample */
	double scale; /* makes up for samples that are missing at random */
	double unsampled_share; /* of each shortfall, the part that no sample could see */
	struct peers classes[CLASSES];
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

/*
 * The weight of the samples, from 0 to 1. The variance of n samples' time is n periods squared. The
 * error of a compensated time is about as large as the hooks' cost that was taken out.
 */
static double trust_in(double sampled, double measured, double error, const struct pool *pool)
{
	const double trust =
		error * error /
		(error * error + pool->period * MAX(MAX(sampled, measured), pool->period));

	return trust >= LEAST_TRUST ? trust : 0;
}

static size_t class_of(const struct estimates *estimates, const struct pool *pool)
{
	const double periods = (double)estimates->hooks / pool->period;

	return (periods >= 1) + (periods >= PERIODS_OF_HOT_HOOKS);
}

/* A function with few samples is taken to err as its whole class does. */
static double usual_excess(const struct estimates *estimates, const struct pool *pool)
{
	const struct peers *peers = &pool->classes[class_of(estimates, pool)];
	const double excess = peers->sampled - peers->measured;
	const double trust =
		trust_in(peers->sampled, peers->measured, MAX(peers->doubtful, peers->hooks), pool);

	if (excess >= 0)
		return trust * excess / MAX(peers->hooks, 1) * (double)estimates->hooks;
	return trust * MAX(excess / MAX(peers->doubtful, 1), -1) * (double)estimates->doubtful *
	       (1 - pool->unsampled_share);
}

static struct correction correction_of(const struct estimates *estimates, const struct pool *pool)
{
	const double doubtful = (double)estimates->doubtful, hooks = (double)estimates->hooks;
	const double trust =
		trust_in((double)estimates->sampled, (double)estimates->measured, hooks, pool);
	const double change =
		trust * excess_of(estimates, pool) + (1 - trust) * usual_excess(estimates, pool);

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
	for (const struct estimates *each = estimates; sampled > 0 && each < estimates + functions;
	     each++) {
		struct peers *peers = &pool.classes[class_of(each, &pool)];

		if (!each->hooks || (double)each->doubtful < LEAST_DOUBT * (double)each->measured)
			continue;
		peers->measured += (double)each->measured;
		peers->sampled += sampled_time(each, pool.scale);
		peers->doubtful += (double)each->doubtful;
		peers->hooks += (double)each->hooks;
	}
	for (size_t i = 0; i < functions; i++)
		corrections[i] = sampled > 0 ? correction_of(&estimates[i], &pool) :
					       (struct correction){ 0 };
}
