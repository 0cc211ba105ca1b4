/* Turns the copy of a stack in a sample into a chain of sampled addresses. */
#pragma once

#include "record/perf/tasks.h"

/*
 * The sampled address of the innermost caller, or 0 if there is none. With counts_own, the
 * sample's own function is that caller, as it is of a function in the kernel. The chain ends at a
 * traced call's stub, and leaves out libc's start of a thread.
 */
uint32_t stack_callers(struct resolver *resolver, const struct task *task,
		       const struct perf_record *sample, bool counts_own);
