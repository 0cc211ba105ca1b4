/* record --aggregate: each thread's paths in place of its events, saved whole every few seconds. */
#pragma once

#include "record/output/destination.h"
#include "trace/path_counter.h"

struct recording;
struct stream;

struct counted_thread {
	struct path_counter counter;
	VECTOR(struct event) held; /* later than the waits that are known */
	struct stream *stream; /* NULL once it has ended */
	uint32_t number; /* of its record in the writer; 0 if it stands for many */
	uint32_t process; /* likewise */
	uint32_t run;
	uint64_t joined, tracer_time, start; /* if it stands for many */
};

/* All zero is off. */
struct aggregate {
	struct destination *destination; /* once the program has started; not owned */
	uint32_t max_paths; /* in each run */
	VECTOR(struct counted_thread *) threads;
	VECTOR(struct counted_thread *) live; /* those of them, in order of number */
	uint32_t first; /* the number of this run's first thread */
	size_t size, next_pruning; /* of this run's */
	uint32_t run, brief_threads, long_threads; /* this run's, that have ended and are apart */
	uint64_t waits_known; /* until this time, in nanoseconds */
	uint64_t saved_at, save_took; /* CLOCK_MONOTONIC */
	bool has_merged;
	int error; /* of the last save */
};

static inline bool aggregate_is_on(const struct aggregate *aggregate)
{
	return aggregate->max_paths;
}

/* Also makes the recording's writer, which has no file. */
void aggregate_init(struct recording *recording, uint32_t max_paths);
void aggregate_deinit(struct aggregate *aggregate);

/* Saves begin once there is one. */
static inline void aggregate_set_destination(struct aggregate *aggregate,
					     struct destination *destination)
{
	aggregate->destination = aggregate_is_on(aggregate) ? destination : NULL;
}

void aggregate_begin_thread(struct stream *stream);
void aggregate_add(struct stream *stream, const struct event *events, size_t count);
void aggregate_end_thread(struct stream *stream);

/* Counts the events that were held for the waits up to this time. */
void aggregate_note_waits_known(struct aggregate *aggregate, uint64_t time);

/* After all streams were drained, at or after this CLOCK_MONOTONIC time. Saves if that is due. */
void aggregate_save_if_due(struct recording *recording, uint64_t now);

/* Leaves the size and any error in the recording's writer. */
void aggregate_save_last(struct recording *recording, struct trace_end *end);
