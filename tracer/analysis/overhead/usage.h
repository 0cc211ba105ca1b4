/*
 * What the program was doing during the wall time of all runs: the five parts add up to it.
 *
 * A moment is blocked or preempted only if every traced thread that lived then was off the CPU, and
 * preempted if any of them could have run. The kernel's totals of CPU time fill what is left.
 */
#pragma once

#include "trace/trace.h"

struct usage {
	uint64_t user, system;
	uint64_t blocked, preempted;
	uint64_t other; /* off the CPU, where no context switch was recorded to say why */
	uint64_t parallel; /* the CPU time that does not fit in the five parts */
};

/* Runs that have no end count for nothing. */
struct usage usage_of(struct trace *trace);
