/*
 * Combines two estimates of each function's self time by their errors.
 *
 * The compensated time is good for long calls and for rare ones. Its error is a bias in each hook,
 * which does not average out, so for short and frequent calls the samples are better.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Of the time between two timed events, so many times the cost of their hooks is in doubt: hooks
 * among real work cost more than in a probe, and slow that work down. The rest is as good as
 * measured.
 */
#define DOUBT_IN_HOOKS 10

/* What is known of one function's self time on the CPU. Times are picoseconds. */
struct estimates {
	uint64_t measured; /* and compensated */
	uint64_t doubtful; /* the part of that which may be the tracer's doing */
	uint64_t hooks; /* the cost that was taken out for them */
	uint64_t sampled, samples;
	uint64_t sampled_hooks; /* what the samples in the tracer stand for */
	uint64_t moved; /* its own work that ran in the tracer's code, and so has no samples */
};

#define CORRECTION_ONE (1 << 16)

/* Changes a function's self time. Both are fractions of CORRECTION_ONE. */
struct correction {
	uint32_t less; /* of the doubtful time is taken away */
	uint32_t more; /* of the hooks' cost is given back */
};

/* The picoseconds between two timed events that are in doubt, besides those for other reasons. */
static inline uint64_t doubt_of_hooks(uint64_t hooks)
{
	return DOUBT_IN_HOOKS * hooks;
}

static inline uint64_t corrected(struct correction correction, uint64_t own, uint64_t doubtful,
				 uint64_t hooks)
{
	return own + (uint64_t)((unsigned __int128)hooks * correction.more / CORRECTION_ONE) -
	       (uint64_t)((unsigned __int128)doubtful * correction.less / CORRECTION_ONE);
}

/* What that adds, or takes away, where the times have at most 44 bits. It is much quicker. */
static inline uint64_t short_change(struct correction correction, uint64_t doubtful, uint64_t hooks)
{
	return hooks * correction.more / CORRECTION_ONE -
	       doubtful * correction.less / CORRECTION_ONE;
}

/* Makes a correction for each function. With has_kernel, the kernel was sampled too. */
void combine_estimates(const struct estimates *estimates, size_t functions, bool has_kernel,
		       struct correction *corrections);
