/*
 * Decides when the default samples come at the high rate. They can correct only the times of short
 * and frequent calls, and in a virtual machine that rate can slow a program by a third. So it is
 * used while many samples fall in the hooks, and only until a run has enough.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero is the start of a run, at the high rate. */
struct burst {
	bool is_off;
	uint64_t changed_at; /* CLOCK_MONOTONIC; samples from before then came at the other rate */
	uint64_t samples, own_samples; /* the latter are not the tracer's */
	uint32_t recent, recent_hooks; /* since the last look at their share */
};

static inline bool burst_was_on(const struct burst *burst, uint64_t time)
{
	return (time < burst->changed_at) == burst->is_off;
}

/*
 * Counts a sample, and returns true if is_off has changed. The caller then sets changed_at. With
 * is_always_wanted, the share of the hooks does not matter.
 */
bool burst_take(struct burst *burst, uint64_t time, bool is_tracers, bool is_always_wanted);
