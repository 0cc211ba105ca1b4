/*
 * One thread's side of a budget: the stage that measures its timed calls, and the events by which
 * the runtime tells of its CPU time and its counts. It comes before the filter, since a call costs
 * the same whether it is kept or not. Times are ticks.
 */
#pragma once

#include "record/pipeline/budget.h"
#include "record/pipeline/stage.h"
#include "record/pipeline/tally.h"

struct metered_call {
	uint32_t subject; /* its place plus one, or 0 */
	uint64_t start, tracer_ps;
};

/* Zero but for the budget to begin with. */
struct meter {
	struct stage stage;
	struct budget *budget;
	VECTOR(struct metered_call) calls; /* that are open */
	uint64_t tracer_ps; /* in hooks and pauses so far */
	struct usage_report used; /* since the last report */
	struct ftr_event last_report; /* all zero before the first */
	uint32_t block; /* its number plus one, or 0 */
	KEYED_VECTOR(uint32_t) counted; /* the places of the subjects that it has counted */
	VECTOR(uint64_t) told; /* for each of those, the calls that meter_tell has seen */
	VECTOR(uint64_t) counts; /* as in struct trace_thread */
};

stage_function meter_take;

/* If the thread is gone, its block of counts is cleared for another. */
void meter_deinit(struct meter *meter, bool is_gone);

/*
 * Takes an event with a tag of the budget's. Tracing has been on since the given time. Returns
 * false if the event makes no sense.
 */
bool meter_take_report(struct meter *meter, struct ftr_event event, uint64_t on_since);

/* Puts the thread's counts so far in its record, and adds their cost to the tracer's time there. */
void meter_describe(struct meter *meter, struct trace_thread *record);

/* Adds the calls that have been counted since the last time, if the tally was on then. */
void meter_tell(struct meter *meter, struct tally *tally);
