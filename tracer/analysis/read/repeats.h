/*
 * Finds runs of identical sibling calls in one thread: the same function, flags, values and
 * callees, by a 128-bit hash. It reads the thread for itself, ahead of whoever shows the calls.
 */
#pragma once

#include "analysis/read/selection.h"

/* A call that would show more calls than this, with its own, is not compared with the next. */
#define MAX_COMPARED_CALLS 10000

#define RUN_TIME_UNKNOWN UINT64_MAX

struct run {
	uint64_t count; /* within one call of the parent */
	uint64_t time; /* of all that it stands for, in the parent's repeats too; or unknown */
};

struct repeats;

struct repeats *repeats_create(const struct selection *selection, uint32_t thread,
			       bool compare_values);
void repeats_destroy(struct repeats *repeats);

/*
 * The run that begins with the next call. After that call's exit, the caller passes over the run's
 * other calls, and asks nothing about them. The time is unknown only if the count is 1.
 */
struct run repeats_next(struct repeats *repeats);
