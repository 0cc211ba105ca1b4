/*
 * Counts one thread's events into the paths and histograms that an aggregate stores. Unlike the
 * tree of analysis/, it runs while recording, so it knows sites and no names, and it can prune
 * itself.
 */
#pragma once

#include "base/map.h"
#include "trace/histogram.h"
#include "trace/path.h"
#include "trace/samples.h"
#include "trace/waits.h"

#define DEFAULT_MAX_PATHS 200000
#define LEAST_MAX_PATHS 100
#define GREATEST_MAX_PATHS 500000

/* Durations below this many of the file's time units are brief. */
#define BRIEF_UNITS 64

struct site_identity {
	uint64_t function, style;
	uint64_t name; /* a hash of the function's */
};

struct site_identity site_identity_of(const struct trace_site *site,
				      const struct trace_function *function);

struct site_source {
	struct site_identity (*describe)(void *context, uint32_t site);
	void *context;
	const struct trace_cost *costs; /* by style; they may change between batches */
};

/* Most calls are brief, and cost one increment until that wraps. */
struct durations {
	uint8_t brief[BRIEF_UNITS];
	struct histogram rest;
};

/* A function has a histogram of each. The last two are without the tracer's time. */
enum duration_kind {
	DURATION_TOTAL,
	DURATION_SELF,
	DURATION_OWN_TOTAL,
	DURATION_OWN_SELF,
	DURATION_KINDS
};

struct counted_function {
	uint64_t outermost; /* its total in the file's unit, which merged paths cannot tell */
	uint32_t namesake; /* the first function with its name; copies are shown as one */
	uint32_t open; /* the open calls of all functions whose namesake it is */
	uint32_t site; /* any one of its sites */
	uint32_t style;
	struct durations of[DURATION_KINDS];
};

/* Times are in the file's unit. */
struct open_path {
	uint64_t start, in_callees;
	/* These two are fine times, and may wrap round below zero. */
	uint64_t tracer; /* within its self time, less what untimed callees have given it */
	uint64_t own_in_callees;
	uint32_t path, function;
	uint32_t namesake;
	uint32_t timed; /* the same as function, or 0 if it was resumed */
};

/*
 * A path's function is an index in the counter's functions. A path's host is the sibling that holds
 * its recursive callees, or the path itself.
 */
struct path_counter {
	struct site_source sites;
	path_list paths;
	struct map children; /* by parent, site and whether resumed */
	struct map hosts; /* by parent and function */
	VECTOR(struct counted_function) functions; /* the first is for resumed calls, and unused */
	struct map function_numbers; /* by function and style */
	struct map namesakes; /* by name */
	struct map site_functions;
	VECTOR(struct open_path) stack; /* above an entry for the thread; empty before any event */
	uint64_t first, time; /* nanoseconds */
	size_t last_kept; /* how many paths the last pruning could leave as they were */

	VECTOR(struct wait) waits;
	size_t waits_placed;
	uint64_t gap_waits[WAIT_KINDS], last_wait_end; /* since the last entry or exit */

	VECTOR(struct sample) queued_samples;
	uint64_t interrupt_ns; /* that each of them cost the thread */
	KEYED_VECTOR(struct path_samples) samples; /* by path and sampled address */
};

void path_counter_init(struct path_counter *counter, struct site_source sites);
void path_counter_deinit(struct path_counter *counter);

/* Waits and samples must come in order, and before the events that follow them. */
void path_counter_add_sample(struct path_counter *counter, struct sample sample,
			     uint64_t interrupt_ns);
void path_counter_add_wait(struct path_counter *counter, struct wait wait);
void path_counter_add(struct path_counter *counter, const struct event *events, size_t count);

/* Says that no event up to the time is yet to come, so the samples until then have their path. */
void path_counter_place_samples(struct path_counter *counter, uint64_t time);

/* If very many waits have had no event after them, joins the older half. */
void path_counter_shorten_waits(struct path_counter *counter);

/* Ends the open calls at the time, or at the last event if that is later. No event may follow. */
void path_counter_end(struct path_counter *counter, uint64_t time);

/*
 * Makes a counter that can only be ended and written. Its histograms will have just the calls that
 * were open.
 */
void path_counter_init_copy(struct path_counter *copy, const struct path_counter *counter);

/* Adds another thread's paths and histograms, as if it ran afterwards. Both must have ended. */
void path_counter_join(struct path_counter *counter, const struct path_counter *more);

/*
 * Merges the rarest paths, aiming to leave this many. The paths of open calls stay. False if none
 * is merged.
 */
bool path_counter_prune(struct path_counter *counter, size_t wanted);

/* A histogram of all the durations, which the caller deinits. */
struct histogram durations_histogram(const struct durations *durations);

/* For path_pruning.c. The first adds the path if it is new. */
uint32_t path_counter_child(struct path_counter *counter, uint32_t parent, const struct path *like);
uint32_t path_counter_function(struct path_counter *counter, uint32_t site);
void path_counter_join_samples(struct path_counter *counter, struct path_samples more);
