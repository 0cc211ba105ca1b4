/*
 * Where a recording's events end up: in a file, in a ring that is saved as snapshots, or in an
 * aggregate of call paths. The rest of the recorder knows an output only through this interface.
 *
 * An output never drains. The main loop polls it, drains as far as it asks, and then lets it act.
 * Times are the trace's nanoseconds, but "now" is CLOCK_MONOTONIC.
 */
#pragma once

#include "filter/filter.h"
#include "record/core/costs.h"
#include "record/core/processes.h"
#include "record/output/destination.h"
#include "record/output/disabled_intervals.h"
#include "record/symbolize/symbolizer.h"
#include "trace/samples.h"
#include "trace/waits.h"

/* What the main loop is asked to do first. Each need implies the first. */
enum drain_need {
	DRAIN_NOTICES = 1 << 0, /* take the runtime's notices and the kernel's records */
	DRAIN_DEAD_THREADS = 1 << 1, /* end the streams of the threads that are gone */
	DRAIN_BACKLOG =
		1 << 2, /* take the closed chunks of threads that are ahead of the recorder */
	DRAIN_OPEN_CHUNKS = 1 << 3, /* take what the other threads have in their current chunks */
	DRAIN_FLUSH = 1 << 4, /* do that too, and leave nothing in any buffer */
	DRAIN_WAITS = 1 << 5, /* after the events, take the context switches once more */
	DRAIN_LINES = 1 << 6, /* write the source lines of all that has been seen */
	DRAIN_STOP = 1 << 7, /* stop the hooks and the kernel's records for good */
};

/* What an output knows of a thread, from output_begin_thread to output_end_thread. */
struct output_thread {
	struct output *output;
	struct process *process;
	const struct filter *filter; /* it may hold events back */
	uint32_t number; /* of its record */
	struct trace_thread record; /* without names, which are the process's */
	const struct thread_ops *ops;
	size_t index; /* in the output's list */
	void *state; /* the output's own */
	/* DRAIN_FLUSH brings these and the record's tracer time up to date. */
	bool is_current; /* it lives, and all that it has done so far has been drained */
	struct wait ongoing; /* the wait that it is in, or all zero */
};

/* The answer to a request of `ftr control`. Whoever asked frees the text. */
struct answer {
	bool succeeded;
	char *text;
};

struct output_result {
	uint64_t calls, size;
	int error; /* an errno, or 0 */
	bool is_saved; /* the counts are of a file, although an error may have cut that short */
};

/* What an output does for one thread. */
struct thread_ops {
	void (*begin)(struct output_thread *thread);
	/* Comes before each batch. False if the thread's events are no longer wanted. */
	bool (*admit_batch)(struct output_thread *thread);
	void (*write_events)(struct output_thread *thread, const struct event *events, size_t count,
			     struct cursor *annotations);
	void (*write_wait)(struct output_thread *thread, struct wait wait);
	void (*flush)(struct output_thread *thread); /* may be NULL */
	void (*end)(struct output_thread *thread);
};

struct output_ops {
	const struct thread_ops *thread;

	/*
	 * These four may be NULL. The first says that all waits and samples up to the time have
	 * been written. Without the second, samples go to blocks of their own.
	 */
	void (*note_waits_known)(struct output *output, uint64_t time);
	void (*write_sample)(struct output *output, uint32_t thread, struct sample sample,
			     uint64_t interrupt_ns);
	void (*write_toggles)(struct output *output);
	void (*request_snapshot)(struct output *output, const char *cause, uint64_t time,
				 struct answer *answer);

	/*
	 * Returns the drain needs of some work that is due, or 0. Then act follows, with those
	 * needs.
	 */
	unsigned (*poll)(struct output *output, uint64_t now);
	void (*act)(struct output *output, unsigned needs, uint64_t now);

	/* Comes after the last thread has ended, and completes the trace at the destination. */
	struct output_result (*finish)(struct output *output, struct trace_end *end);
	void (*deinit)(struct output *output); /* may be NULL */
};

/* The first member of each kind of output. Its creator sets the fields before ops. */
struct output {
	struct destination *destination;
	struct trace_writer *writer; /* which the output initialises, on the file or in memory */
	struct processes *processes;
	struct toggles *toggles;
	struct symbolizer *symbolizer;
	struct notes *notes;
	const struct costs *costs;

	const struct output_ops *ops;
	VECTOR(struct output_thread *) threads; /* in no order */
	uint64_t ended_threads;
	struct disabled_intervals intervals;
	struct trace_end losses; /* of this run, as of the last DRAIN_FLUSH */
	uint64_t stopped_at; /* when it asked for DRAIN_STOP, or 0 */
	bool has_refused_snapshot;
};

void output_destroy(struct output *output);

/* The caller sets the thread's first five fields. With a number of 0, the record is a new one. */
void output_begin_thread(struct output_thread *thread);
void output_end_thread(struct output_thread *thread);

/* The part of the thread's ongoing wait up to the time; or false if there is none. */
bool output_ongoing_wait(const struct output_thread *thread, uint64_t until, struct wait *wait);

/* A write_toggles for an output whose trace is the writer's own. */
void output_write_toggles(struct output *output);

/*
 * Asks for a snapshot up to the time, which the output saves when it next acts. The cause completes
 * "taken ...". The program's own requests have no answer, and are limited as triggers are.
 */
void output_request_snapshot(struct output *output, const char *cause, uint64_t time,
			     struct answer *answer);

/* Whether the output is about to stop. Blocks that are written before it has would be refused. */
static inline bool output_is_full(const struct output *output)
{
	return output->writer->is_full && !output->writer->uses_margin &&
	       !output->writer->is_warming_up;
}

/* Whether the trace lacks its later part, for want of space. */
static inline bool output_is_cut(const struct output *output)
{
	return output->stopped_at || output->writer->whole_until != UINT64_MAX ||
	       output->writer->lacks_records;
}
