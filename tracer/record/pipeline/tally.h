/*
 * The stage that keeps running totals for each function while `ftr top` watches, and otherwise
 * costs one test for each batch. It comes before the filter, and works with any output. Times are
 * ticks, on a clock that leaves out hooks and pauses.
 */
#pragma once

#include "control/link.h"
#include "record/core/segment.h"
#include "record/pipeline/untimer.h"

/* The totals of all threads. Zero but for the first two fields to begin with. */
struct tally {
	const struct symbolizer *symbolizer;
	const struct untimer *untimer;
	bool is_on;
	VECTOR(struct function_figures) rows; /* by function number */
};

struct tally_frame {
	uint32_t function;
	uint32_t host; /* the function that gets its self time */
	uint8_t style;
	bool is_outermost; /* of its function, so that recursion counts once */
	uint64_t since;
};

/* A sample that has fallen in a counted function. */
struct tally_sample {
	uint64_t time, weight;
	uint32_t function;
};

/* Zero but for the tally to begin with. */
struct tally_thread {
	struct stage stage;
	struct tally *tally;
	VECTOR(struct tally_frame) frames;
	VECTOR(bool) is_open; /* by function number */
	VECTOR(struct tally_sample) samples; /* that the calls have yet to catch up with */
	uint64_t raw, time; /* up to which it has been counted, as recorded and on its own clock */
	double debt; /* of the tracer's time that is yet to be taken out */
};

stage_function tally_take;

/* Tells of the calls that are open when the watching begins. The sites are innermost first. */
void tally_thread_start(struct tally_thread *thread, const index_list *sites, uint64_t time);

/* These are for the functions that a budget counts. Any other's sample is passed over. */
void tally_add_counted(struct tally *tally, uint32_t function, uint64_t calls);
void tally_add_sample(struct tally_thread *thread, struct tally_sample sample);

/* Forgets the open calls, and frees all memory. */
void tally_thread_stop(struct tally_thread *thread);

/* Counts the open calls up to the time. */
void tally_settle(struct tally_thread *thread, uint64_t time);
