/*
 * Decides when the default samples come at the high rate. They can correct only the times of short
 * and frequent calls, and in a virtual machine that rate can slow a program by a third. So it is
 * used while many samples fall in the hooks, and only until a run has enough. A profile of few
 * functions has enough sooner.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* Zero but for the first three fields at the start of a run. */
struct burst {
	uint64_t interrupt_ns; /* what a sample costs the program */
	bool is_always_wanted; /* whatever the share of the hooks */
	bool is_off;
	uint64_t changed_at; /* CLOCK_MONOTONIC; samples from before then came at the other rate */
	uint64_t samples, own_samples; /* the latter are not the tracer's */
	VECTOR(uint32_t) by_function; /* of the own samples */
	double deviations; /* the sum of the square roots of those */
	uint32_t recent, recent_hooks; /* since the last look at their share */
};

void burst_deinit(struct burst *burst);

static inline bool burst_was_on(const struct burst *burst, uint64_t time)
{
	return (time < burst->changed_at) == burst->is_off;
}

/*
 * Counts a sample, and returns true if is_off has changed. The caller then sets changed_at. Any
 * small number may stand for the function.
 */
bool burst_take(struct burst *burst, uint64_t time, bool is_tracers, uint32_t function);
