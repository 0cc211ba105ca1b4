/*
 * The stage that applies the toggles to one thread. When tracing is turned off, the open calls end
 * as unfinished, and later events are dropped. Stack repair goes on all the same, so when tracing
 * is turned on again, the calls that are known to be still open are resumed.
 *
 * Disabled hooks miss entries. So the first events after an on are held back: a call that ends
 * among them without having begun has enclosed all that came before. Times are ticks.
 */
#pragma once

#include "record/core/toggles.h"
#include "record/pipeline/interleaver.h"
#include "record/symbolize/actions.h"

/* Zero but for the emitter's batch and the next three fields to begin with. */
struct enable_filter {
	struct emitter
		out; /* its time is the on's, or that of the last held event that was released */
	struct interleaver *calls; /* the stage before, which knows the open calls */
	struct toggles *toggles;
	const struct actions *actions;
	size_t passed; /* how many toggles the thread has been taken through */
	uint32_t system_call; /* the site of an open one, or 0 */
	size_t to_hold; /* how many more events are to be held back */
	size_t depth; /* of the calls that have been released since the on */
	bool is_unsure; /* whether all calls since the on lie on one stack */
	struct held_events held;
};

stage_function enable_filter_take;

/* Says when the stream begins. A forked child's stream gets a second, earlier time. */
void enable_filter_start(struct enable_filter *filter, uint64_t time);

/* Comes before the calls that are open at the thread's end are unwound. It frees all memory. */
void enable_filter_finish(struct enable_filter *filter, uint64_t time);

/*
 * For the raw events from slot to end: passes the toggles that come before the first event, and
 * returns the slot up to which no other toggle comes. That is the first slot itself if it is free.
 */
uint32_t enable_filter_admit(struct enable_filter *filter, const struct ftr_event *events,
			     uint32_t slot, uint32_t end, bool is_chunk_closed);

/* The time of the last toggle that the thread has been taken through, or 0. */
uint64_t enable_filter_on_since(const struct enable_filter *filter);

/* Comes before the recorder adds an event of its own, which is a system call's or a pause. */
void enable_filter_expect(struct enable_filter *filter, const struct event *event);

/*
 * For a stream that has been drained up to the time: passes the toggles, and releases what is held.
 */
void enable_filter_catch_up(struct enable_filter *filter, uint64_t time);

/*
 * Releases what is held, and gives the sites of the calls that later stages have open, innermost
 * first.
 */
index_list enable_filter_open_calls(struct enable_filter *filter);
