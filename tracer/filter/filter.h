/*
 * The one filter, for recording and for reading: it takes a thread's balanced events and gives
 * balanced events. docs/filters.md says what each action means.
 */
#pragma once

#include "base/bytes.h"
#include "filter/rules.h"
#include "trace/event.h"

#define FILTER_FOREVER UINT64_MAX

/* Some thread has turned tracing on or off. */
struct filter_switch {
	uint64_t time;
	uint32_t thread;
	bool on;
};

/* A finish trigger ends only its own run. */
struct filter_finish {
	uint64_t run_start, time;
};

/* A call that a snapshot trigger matches has returned, and was slow enough. */
struct filter_return {
	uint32_t site;
	uint64_t start, end;
};

struct filter;

/* What all threads' filters share. Sites and switches may be added between batches. */
struct filter_setup {
	uint32_t actions; /* that any rule has */
	uint64_t time;
	bool starts_off;
	VECTOR(uint32_t) kinds; /* by site */
	VECTOR(struct effect) effects;
	uint32_t least_levels; /* that any site's depth action allows */
	VECTOR(struct filter_switch) switches; /* by time */
	size_t switches_dropped; /* from the front */
	uint64_t from, until; /* the window, with both ends */
	uint64_t finish; /* while recording */
	VECTOR(struct filter_finish) finishes; /* while reading, by run */
	VECTOR(uint32_t) sampled_actions; /* while reading, by function: for its samples */
	/* While recording to a ring: told before the call's exit is output. */
	void (*take_return)(void *context, struct filter *filter, const struct filter_return *call);
	void *return_context;
};

void filter_setup_init(struct filter_setup *setup, const struct rules *rules);
void filter_setup_deinit(struct filter_setup *setup);
void filter_setup_site(struct filter_setup *setup, uint32_t site, struct effect effect);

/* Does nothing unless it changes the state. Times must not fall. */
void filter_setup_switch(struct filter_setup *setup, struct filter_switch change);

struct filter_frame {
	uint32_t state;
	uint32_t site;
};

/* A call that needs more than a frame. */
struct filter_match {
	uint64_t outer_time;
	uint64_t start;
	size_t annotations; /* how many bytes had been output before it */
	bool is_forced;
};

/* A call whose entry is not firm, with marks that share its fate. Both count all the output. */
struct filter_marked {
	uint64_t entry;
	size_t annotations; /* bytes before its first mark */
};

struct filter {
	const struct filter_setup *setup;
	uint32_t thread, depth;
	bool annotates;
	bool keeps_tracer_work; /* the caller's to set */
	bool on, before_window, ended;
	size_t next_switch;
	const uint64_t *finish; /* in the setup */
	uint64_t time; /* that a call needs, here */
	VECTOR(struct filter_frame) frames; /* of all open calls, above one for the thread */
	VECTOR(struct filter_match) matches;
	VECTOR(struct filter_marked) marked; /* outermost first; stale once they are firm */

	/* The output. After the firm events come the entries whose fate is still open. */
	VECTOR(struct event) events;
	size_t given, firm;
	uint64_t fed, gone; /* events, in all */
	byte_buffer annotations, items;
	size_t annotations_given, annotations_gone;
};

/* The thread is as the switches name it. Without annotates, triggers add no annotations. */
void filter_init(struct filter *filter, const struct filter_setup *setup, uint32_t thread,
		 uint32_t depth, bool annotates);
void filter_deinit(struct filter *filter);

/* All earlier output must have been taken. */
void filter_feed(struct filter *filter, const struct event *events, size_t count,
		 struct cursor annotations);

/* Gives up to EVENT_BATCH events, and replaces the annotations with theirs; or returns 0. */
size_t filter_take(struct filter *filter, struct event events[EVENT_BATCH],
		   byte_buffer *annotations);

/* Those of the events that it holds back. All firm ones must have been taken. */
static inline struct cursor filter_held_annotations(const struct filter *filter)
{
	struct cursor held = cursor_over(filter->annotations.items, filter->annotations.count);

	take_part(&held, filter->annotations_given);
	return held;
}

/* How many events it has dropped so far. */
static inline uint64_t filter_dropped(const struct filter *filter)
{
	return filter->fed - filter->gone - filter->events.count;
}
