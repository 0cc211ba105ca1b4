/*
 * Gives an aggregate's paths as one thread's events: each path once, as a call that lasts as long
 * as all of its calls together. So whatever adds up times, the filter included, needs to know of
 * aggregates only to count calls. The order and the times of the events mean nothing.
 */
#pragma once

#include "analysis/read/retime.h"

struct unfolding {
	const struct trace *trace;
	const struct path *paths;
	struct clock_choice clock;
	bool with_waits;
	uint32_t max_depth;
	uint32_t halves[HOOK_STYLES][2]; /* as in a retimer */
	uint32_t *first_child, *next_sibling; /* by path */

	enum {
		UNFOLD_ENTRY,
		UNFOLD_SELF,
		UNFOLD_EXIT,
		UNFOLD_LAST_ENTRY,
		UNFOLD_LAST_EXIT,
		UNFOLD_DONE
	} step;
	uint32_t path, depth;
	uint64_t time;
	uint64_t running, waiting[WAIT_KINDS]; /* what is left of the path's self time */
};

/* Calls deeper than max_depth are left out. */
void unfolding_init(struct unfolding *unfolding, const struct trace *trace, uint32_t thread,
		    const struct clock_choice *clock, bool with_waits, uint32_t max_depth);
void unfolding_deinit(struct unfolding *unfolding);

/* Like reader_next. An entry's flags hold the number of its path. */
size_t unfolding_next(struct unfolding *unfolding, struct event events[EVENT_BATCH]);
