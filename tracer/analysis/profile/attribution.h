/*
 * Splits measured self time in proportion to samples, so that sums still add up.
 *
 * An owner is whatever has a self time, such as a function or a tree's node; 0 stands for the time
 * outside any call. A part is whatever its samples are told apart by, such as a function or a line.
 */
#pragma once

#include "analysis/read/selection.h"
#include "base/map.h"
#include "trace/samples.h"

/* For parts that are rows: a call of the row was open at the sample, so its total has the time. */
#define SHARE_ENCLOSED (1U << 31)

struct share {
	uint32_t owner, part;
	uint64_t samples, weight;
	uint64_t time; /* after shares_split */
};

static inline uint32_t share_row(const struct share *share)
{
	return share->part & ~SHARE_ENCLOSED;
}

/* All zero is empty. */
struct shares {
	VECTOR(struct share) all; /* in the order of their first samples */
	struct map by_owner_and_part;
	size_t owners;
	uint64_t weight; /* of all */
};

/* Every sample of the counter must be added, those that stay with their owner too. */
void shares_add(struct shares *shares, uint32_t owner, uint32_t part, uint64_t weight);
void shares_deinit(struct shares *shares);

#define AUTO_SHARES CLEANUP(shares_deinit) struct shares

/*
 * Takes each owner's self time on the CPU in one run, where the samples come from so many runs. An
 * owner's shares add up to that time exactly, unless it is far more than its samples account for,
 * as when it was spent in the kernel. Then, and for owner 0, a share's time is its weight.
 */
void shares_split(struct shares *shares, const uint64_t *self_by_owner, size_t runs);

/* The first counter whose weights are time, or 0. */
uint32_t time_counter(const struct trace *trace);

/*
 * The counter with this name, or for NULL that of time or else the first. Fails, with 0, if the
 * trace has none such.
 */
uint32_t choose_counter(const struct trace *trace, const char *name);

/*
 * The function that a sample counts for, given the site of the innermost shown call, or 0. That is
 * the sampled function if it has no hooks, or names.tracer; otherwise the call's own function.
 */
uint32_t sample_function(const struct selection *selection, const struct sample *sample,
			 uint32_t site);
