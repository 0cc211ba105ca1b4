/*
 * Follows one thread's chain of chunks, round any holes, and hands the slots to the decoder.
 *
 * A hole is a slot that a hook had reserved when a signal came. The recorder waits briefly at a
 * hole, then goes round it and keeps its chunk out of circulation. If the hole is filled later, its
 * call is counted then.
 */
#pragma once

#include "record/stream/decoder.h"

/* Which reader is at each chunk. Zero but for the segment to begin with. */
struct chunk_table {
	struct shared_segment *segment;
	struct chunk_reader *_Atomic readers[FTR_CHUNKS];
	/* All that are ready, so that idle threads cost nothing. Others and NULLs may linger. */
	VECTOR(struct chunk_reader *) listed;
	_Atomic uint64_t drained; /* closed chunks, in this run */
};

/* A slot that was taken by a hook that a signal interrupted, and has not been filled since. */
struct hole {
	uint32_t chunk, slot;
};

/* Zero but for the first three fields until it has a chunk. */
struct chunk_reader {
	struct chunk_table *table;
	struct slot_decoder *decoder;
	struct pipeline *pipeline;
	uint32_t chunk;
	struct chunk_cursor at; /* what comes next */
	VECTOR(struct hole) holes; /* oldest first; their chunks are not recycled */
	uint64_t stalled_since; /* CLOCK_MONOTONIC; 0 unless it waits at a hole */
	size_t place; /* in the table's list, from 1; 0 if it is not there */
	bool ready; /* a closed chunk may be waiting */
	bool gone; /* the thread writes no more */
};

/* Gives the reader the thread's first chunk. The caller then flushes the shadow's emitter. */
void chunks_begin(struct chunk_reader *reader, uint32_t chunk);

/* Within a phase, only for a reader that is listed already. */
void chunks_set_ready(struct chunk_reader *reader);

/* Leaves only readers that are ready in the table's list. */
void chunks_list_ready(struct chunk_table *table);

static inline bool chunks_have_begun(const struct chunk_reader *reader)
{
	return reader->at.events;
}

/*
 * Drains up to this many closed chunks, with a safepoint after each, and returns how many. Leaves
 * ready set if more may wait.
 */
size_t chunks_drain_closed(struct chunk_reader *reader, size_t limit);

/* Drains the closed chunks, and then what the thread has put in its current one. */
void chunks_drain_all(struct chunk_reader *reader);

/* Takes all that is left, and frees all. The chunks are recycled only if the thread is gone. */
void chunks_finish(struct chunk_reader *reader);
