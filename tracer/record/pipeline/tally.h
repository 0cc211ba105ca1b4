/*
 * The stage that keeps running totals for each function while `ftr top` watches, and otherwise
 * costs one test for each batch. It comes before the filter, and works with any output. Times are
 * ticks.
 */
#pragma once

#include "control/link.h"
#include "record/core/segment.h"
#include "record/pipeline/stage.h"
#include "record/symbolize/symbolizer.h"

/* The totals of all threads. Zero but for the symbolizer to begin with. */
struct tally {
	const struct symbolizer *symbolizer;
	bool is_on;
	VECTOR(struct function_figures) rows; /* by function number */
};

struct tally_frame {
	uint32_t function;
	bool is_outermost; /* of its function, so that recursion counts once */
	uint64_t since;
};

/* Zero but for the tally to begin with. */
struct tally_thread {
	struct stage stage;
	struct tally *tally;
	VECTOR(struct tally_frame) frames;
	VECTOR(bool) is_open; /* by function number */
	uint64_t time; /* up to which it has been counted */
};

stage_function tally_take;

/* Tells of the calls that are open when the watching begins. The sites are innermost first. */
void tally_thread_start(struct tally_thread *thread, const index_list *sites, uint64_t time);

/* Forgets the open calls, and frees all memory. */
void tally_thread_stop(struct tally_thread *thread);

/* Counts the open calls up to the time. */
void tally_settle(struct tally_thread *thread, uint64_t time);
