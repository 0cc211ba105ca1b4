/*
 * Finds repeats in one thread: consecutive sibling calls with the same function, flags, values and
 * callees, judged by a 128-bit hash. It reads the thread for itself, ahead of the view.
 */
#pragma once

#include "analysis/read/selection.h"

/* A call that would show more calls than this, its own included, is not compared with the next. */
#define MAX_COMPARED_CALLS 10000

#define REPEAT_TIME_UNKNOWN UINT64_MAX

struct repeat {
	uint64_t count; /* how many calls there are in one call of the parent */
	/*
	 * The time covers all the calls that the repeat stands for, in the parent's repeats too. It
	 * may be unknown.
	 */
	uint64_t time;
};

struct repeats;

struct repeats *repeats_create(const struct selection *selection, uint32_t thread, unsigned flags,
			       bool compare_values);
void repeats_destroy(struct repeats *repeats);

/*
 * Gives the repeat that begins with the next call. After that call's exit, the caller must pass
 * over the repeat's other calls, and ask nothing about them. The time is unknown only if the count
 * is 1.
 */
struct repeat repeats_next(struct repeats *repeats);
