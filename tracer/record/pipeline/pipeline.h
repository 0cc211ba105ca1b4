/*
 * The way of one thread's calls from stack repair to the output. connect_stages lists the stages.
 * Batches move along it by one indirect call for each stage, and a stage that has nothing to do
 * passes a batch on without reading it. Times that are given to it are ticks.
 */
#pragma once

#include "record/output/output.h"
#include "record/pipeline/accounting.h"
#include "record/pipeline/coroutines.h"
#include "record/pipeline/enable_filter.h"
#include "record/pipeline/forks.h"
#include "record/pipeline/meter.h"
#include "record/pipeline/tally.h"
#include "record/pipeline/untimer.h"

/*
 * All that the pipelines of different threads share. Workers run pipelines side by side, so a stage
 * excludes the others before it changes any of this; see base/workers.h.
 */
struct pipeline_shared {
	struct timebase *timebase;
	struct toggles *toggles;
	struct actions *actions;
	struct costs *costs;
	struct output *output;
	struct budget *budget;
	struct site_table table;
	struct tally tally;
	struct forks forks;
	struct untimer untimer;
	_Atomic uint64_t last_task;
};

/* A budget, `ftr top` and toggling triggers change shared state with every batch. */
bool pipelines_can_run_together(const struct pipeline_shared *shared);

struct pipeline {
	struct pipeline_shared *shared;
	struct shadow shadow;
	struct coroutines coroutines;
	struct interleaver interleaver;
	struct enable_filter enable;
	struct meter meter;
	struct tally_thread tally;
	struct stage clock;
	uint64_t latest; /* the clock's last time, in nanoseconds */
	struct accounting accounting;
	struct stage filtering;
	struct filter filter;
	uint64_t dropped; /* events, by the filter */
	struct untimer_thread untiming;
	struct stage writing;
	struct output_thread thread;
};

/*
 * For the thread that a first chunk's header describes. The number is that of its record in the
 * trace, or 0 if it has none yet. The pipeline must not move.
 */
void pipeline_init(struct pipeline *pipeline, struct pipeline_shared *shared,
		   struct shadow_context *context, struct process *process,
		   const struct ftr_chunk *first, uint32_t number);

/* Hands a pipeline that has been flushed to the worker that has the context. */
void pipeline_move(struct pipeline *pipeline, struct shadow_context *context);

/*
 * Ends the open calls at the time, and frees all. With shows_stack, the thread's record lists them.
 */
void pipeline_finish(struct pipeline *pipeline, uint64_t time, bool shows_stack);

/* Brings the figures in the thread's record up to date. */
void pipeline_describe(struct pipeline *pipeline);

/*
 * Resumes the calls that were open at a fork, in a child that has made none yet. Python's become
 * one frame, or each worker of a pool would add its whole life to their totals.
 */
void pipeline_inherit(struct pipeline *pipeline, const struct fork_point *parent);

/* Resumes a call of the shared site, which was open at the time, within those resumed before it. */
void pipeline_resume(struct pipeline *pipeline, uint32_t index, uint32_t position, uint64_t time);

/*
 * Adds an event of the recorder's own after those so far. The items, or NULL, are its annotations.
 */
void pipeline_insert(struct pipeline *pipeline, struct event event, const byte_buffer *items);
