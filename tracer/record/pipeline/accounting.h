/*
 * Overhead accounting: an estimate of the tracer's own time in one thread. It is two stages. The
 * first adds up the cost of every hook. A reader works the overhead out from the events that it
 * finds, so the second stage, after the filter, puts the cost of the dropped calls back among them
 * as pauses.
 */
#pragma once

#include "record/core/costs.h"
#include "record/pipeline/stage.h"
#include "record/pipeline/untimer.h"
#include "record/symbolize/actions.h"

/* The overhead so far, at one end of a batch. */
struct overhead_mark {
	uint64_t time;
	uint64_t ps, pauses_ns;
};

/* Zero but for the costs, the actions and the untimer to begin with. */
struct accounting {
	struct stage counting, restoring;
	const struct costs *costs;
	const struct actions *actions;
	const struct untimer *untimer;
	uint64_t hooks_ps;
	uint64_t pauses_ns; /* whoever emits a pause adds it here */
	/* The rest are used only if the recording has filters. */
	VECTOR(struct overhead_mark) marks;
	size_t first_mark;
	uint64_t event_ps; /* the cost of an event in the last batch */
	uint64_t last_drop; /* the filter has dropped no event after this time */
	uint64_t last_passed; /* the time of the last event that passed the filter, or 0 */
	uint64_t held_ns; /* pauses since that event, which will be passed on before the next */
	uint64_t before_first, before_last; /* the overhead until the first and the last of those */
};

stage_function accounting_count_hooks, accounting_add_pauses;

void accounting_deinit(struct accounting *accounting);

/* Nanoseconds in hooks and pauses, between the thread's first and last event in the trace. */
uint64_t accounting_tracer_time(const struct accounting *accounting);
