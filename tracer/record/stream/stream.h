/* One thread's chain of chunks, on its way through repair and the encoder into the trace. */
#pragma once

#include "record/pipeline/accounting.h"
#include "record/pipeline/enable_filter.h"
#include "record/recording.h"
#include "trace/encoder.h"

/* A slot that was taken by a hook that a signal interrupted, and has not been filled since. */
struct hole {
	uint32_t chunk, slot;
};

struct stream {
	struct recording *recording;
	struct process *process;
	uint32_t id; /* the runtime's */
	uint32_t number; /* in the trace */
	struct trace_thread record;
	pid_t pid;
	bool foreign_pids;

	uint32_t chunk, slot; /* what comes next */
	VECTOR(struct hole) holes; /* oldest first; their chunks are not recycled */
	uint64_t stalled_since; /* CLOCK_MONOTONIC; 0 unless it waits at a hole */
	bool ready; /* a closed chunk may be waiting */
	bool is_cut; /* its calls have been ended where the recording stopped */
	bool gone; /* the thread writes no more */
	uint64_t alive_at; /* ticks */

	struct shadow shadow;
	struct interleaver interleaver;
	struct gate gate;
	struct filter filter; /* if the recording has filters */
	struct spent spent;
	uint64_t dropped, last_drop; /* how many events, and by what time */
	uint64_t spent_before, spent_after; /* by the first and the last kept event */
	uint64_t last_kept; /* the time of the filter's last output, or 0 */
	struct encoder encoder;
	struct counted_thread *counted; /* with --aggregate, in its place */
	uint64_t room; /* in the file, when this batch began */
	uint64_t latest; /* nanoseconds */
};

/* For the thread that a first chunk's header describes. It has no chunk yet. */
struct stream *stream_create(struct recording *recording, struct process *process,
			     const struct ftr_chunk *first);

/* Gives it its first chunk, once. A forked child drains its parent up to the fork. */
void stream_attach(struct stream *stream, uint32_t chunk, const struct ftr_chunk *first);

static inline bool stream_has_hooks(const struct stream *stream)
{
	return stream->chunk != FTR_NO_CHUNK;
}

/* Adds an event of the recorder's own after those drained. Its time is in ticks. */
void stream_insert(struct stream *stream, struct event event, const byte_buffer *items);

/* Drains up to this many closed chunks, and returns how many. Leaves ready set if more wait. */
size_t stream_drain_closed(struct stream *stream, size_t limit);

/* Also takes what the thread has put in its current chunk. */
void stream_drain_all(struct stream *stream);

/* An estimate of the tracer's own time in the thread so far. */
uint64_t stream_tracer_time(const struct stream *stream);

/* Takes all that is left and ends the open calls. The chunks are recycled only if it is gone. */
void stream_destroy(struct stream *stream);
