/* The streams of the live threads. A stream is a thread's chain of chunks with its pipeline. */
#pragma once

#include "base/workers.h"
#include "record/perf/sampler.h"
#include "record/perf/waiters.h"
#include "record/stream/chunks.h"

struct stream {
	struct chunk_reader chunks;
	struct pipeline pipeline;
	uint32_t id; /* the runtime's */
	pid_t pid;
	bool foreign_pids;
	bool is_held; /* by ptrace, so it does not end even if its thread is gone */
	uint64_t alive_at; /* ticks */
};

struct streams {
	struct pipeline_shared shared;
	struct sampler *sampler;
	struct waiters *waiters;
	struct chunk_table chunks;
	struct slot_decoder *decoders[MAX_WORKERS]; /* by worker; NULL until it has worked */
	VECTOR(struct stream *) all;
	KEYED_VECTOR(struct stream *) expected; /* by tid; or NULL */
	/* These are of all runs but warm-ups. */
	uint64_t threads,
		hooked_threads; /* that have had a stream, and that have had a chunk too */
	bool has_foreigners; /* some thread's tid is not the one that the kernel reports */
};

/* The streams must be all zero, and must not move. */
void streams_init(struct streams *streams, struct pipeline_shared shared, struct sampler *sampler,
		  struct waiters *waiters);
void streams_deinit(struct streams *streams);

/* Gives a thread its first chunk, which has this header. A forked child drains its parent first. */
void streams_attach(struct streams *streams, struct process *process, uint32_t chunk,
		    const struct ftr_chunk *first);

/*
 * The stream of a thread that the recorder knows of before any hook has run in it. It begins at the
 * time, in ticks, unless it has already. With is_held set, it lasts at least until its release.
 */
struct stream *streams_expect(struct streams *streams, struct process *process, pid_t tid,
			      uint64_t time);
void streams_release(struct streams *streams, struct stream *stream);

/* Asks the kernel which threads are gone. */
void streams_check_threads(struct streams *streams);

/* Ends the streams of the threads that are gone, or all streams. */
void streams_end(struct streams *streams, bool all);

/*
 * For streams that have been drained: leaves nothing in the buffers of any pipeline or of the
 * output's threads.
 */
void streams_flush(struct streams *streams);

/* Brings what the output knows of each thread up to date. The time is CLOCK_MONOTONIC. */
void streams_describe(struct streams *streams, uint64_t now);

/*
 * For streams that have been drained up to the time, in ticks: starts the tally, or brings it up to
 * date. Open calls count until that time only if tracing goes on.
 */
void streams_tally(struct streams *streams, uint64_t time, bool goes_on);
void streams_stop_tally(struct streams *streams);
