/*
 * The one filter, for recording and for reading. It takes a thread's balanced events and gives
 * balanced events; docs/filters.md says what each action means.
 *
 * An entry is held back until its call is known to stay, and is then committed. So -t and -C need
 * memory only for the open calls.
 */
#pragma once

#include "base/bytes.h"
#include "base/map.h"
#include "filter/coroutine_starts.h"
#include "filter/lookahead.h"
#include "trace/event.h"

#define FILTER_FOREVER UINT64_MAX

/* A trigger in some thread has turned tracing on or off. */
struct filter_toggle {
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

typedef VECTOR(uint64_t) start_list;

/* What is left to do at a call's exit. */
struct late_effect {
	uint64_t tests; /* that have held so far, and depend on the result or give a weight */
	double weight; /* as far as the entry tells it */
	uint64_t snapshot_time;
	bool takes_snapshot;
};

struct filter;

/* What all threads' filters share. Sites and toggles may be added between batches. */
struct filter_setup {
	uint32_t actions; /* all the actions that any rule has */
	uint64_t time;
	bool starts_off, weighs_outermost;
	VECTOR(uint32_t) kinds; /* by site; see filter_fast.h */
	VECTOR(struct effect) effects;
	const struct value_test *tests; /* the rules', which must outlive the setup */
	uint64_t awaited_tests; /* those of a -F that have a condition on the result */
	bool admits_at_entry; /* there is some other -F */
	uint32_t min_levels; /* the fewest levels that any site's depth action allows */
	VECTOR(struct filter_toggle) toggles; /* by time */
	size_t toggles_dropped; /* how many have been removed from the front */
	uint64_t from, until; /* the window of time, including both ends */
	uint64_t finish; /* the time of a finish trigger, while recording */
	VECTOR(struct filter_finish) finishes; /* while reading, by run */
	/* While reading, by thread: calls that begin before this are dropped. It excludes toggles.
	 */
	start_list starts;
	/* While reading: the sites that stand for pairs of a hidden site and one below it. */
	struct map detours;
	/* While reading: the actions of each function, for its samples. */
	VECTOR(uint32_t) sampled_actions;
	/* While recording to a ring, this is called before the slow call's exit is output. */
	void (*take_return)(void *context, struct filter *filter, const struct filter_return *call);
	void *return_context;
};

void filter_setup_init(struct filter_setup *setup, const struct rules *rules);
void filter_setup_deinit(struct filter_setup *setup);
void filter_setup_site(struct filter_setup *setup, uint32_t site, struct effect effect);

/* The site's effect for a call whose entry has these items. The event's flags may be 0. */
struct effect filter_setup_effect(const struct filter_setup *setup, uint32_t site, uint32_t flags,
				  struct cursor items, struct late_effect *late);

/* Adds the toggle if it changes the state. Times must not fall. */
void filter_setup_toggle(struct filter_setup *setup, struct filter_toggle change);

struct filter_frame {
	uint32_t state;
	uint32_t site;
};

/* An open call that needs more than a frame, and so takes the slow path. */
struct filter_match {
	uint64_t outer_time;
	uint64_t start;
	uint64_t coroutine; /* the number of its whole call, if a snapshot may need it; or 0 */
	size_t annotations; /* how many bytes of them had been output before the call */
	struct late_effect late;
	uint32_t outer_size, outer_hidden;
	bool is_forced;
};

/*
 * A call whose entry is not committed, with marks that are kept or dropped with it. Both positions
 * count from the start of all output.
 */
struct filter_marked {
	uint64_t entry;
	size_t annotations; /* the bytes before the call's first mark */
};

struct filter {
	const struct filter_setup *setup;
	uint32_t thread, depth;
	bool annotates;
	bool keeps_tracer_work; /* the caller may set this */
	bool on, before_window, ended;
	size_t next_toggle;
	uint64_t start; /* the thread's, from the setup; 0 once it has come */
	const uint64_t *finish; /* points into the setup */
	uint64_t time; /* how long a call must take to be kept, at this point */
	uint32_t first_hidden; /* with detours: the site of the first hidden call since a shown one
				*/
	uint32_t size; /* how large its function must be, by a size= action */
	/* One for the thread, and then one for each open call. */
	VECTOR(struct filter_frame) frames;
	VECTOR(struct filter_match) matches;
	/* Of a resumed call that has failed a condition for want of its arguments; or 0. */
	uint32_t unjudged_site;
	size_t weighed_calls; /* that are open */
	double owed_weight; /* weights are whole numbers, so their fractions are carried on */
	struct coroutine_starts coroutines;
	struct lookahead ahead;
	byte_buffer ahead_annotations;
	VECTOR(struct filter_marked) marked; /* outermost first; stale once they are committed */

	/* The output. After the committed events come the entries that may yet be dropped. */
	VECTOR(struct event) events;
	size_t taken, committed;
	uint64_t fed, removed; /* how many events have come in, and have left the output */
	byte_buffer annotations, items;
	size_t annotations_taken, annotations_removed;
};

/*
 * The thread is numbered as in the toggles. Unless annotates is set, the output has no annotations.
 */
void filter_init(struct filter *filter, const struct filter_setup *setup, uint32_t thread,
		 uint32_t depth, bool annotates);
void filter_deinit(struct filter *filter);

/* All earlier output must have been taken. */
void filter_feed(struct filter *filter, const struct event *events, size_t count,
		 struct cursor annotations);

/* Gives up to EVENT_BATCH events, and replaces the annotations with theirs; or returns 0. */
size_t filter_take(struct filter *filter, struct event events[EVENT_BATCH],
		   byte_buffer *annotations);

/* The annotations of the events that are held back. All committed events must have been taken. */
static inline struct cursor filter_held_annotations(const struct filter *filter)
{
	struct cursor held = cursor_over(filter->annotations.items, filter->annotations.count);

	take_part(&held, filter->annotations_taken);
	return held;
}

#define UNJUDGED_WARNING \
	"a resumed call of %s has no known arguments, so that part of it fails the condition"

/* How many events the filter has dropped so far. */
static inline uint64_t filter_dropped(const struct filter *filter)
{
	return filter->fed - filter->removed - filter->events.count;
}
