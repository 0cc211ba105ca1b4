/*
 * Decodes the slots of a thread's chunks. Entries and exits go to stack repair in runs, and the
 * other kinds of event are handled here: synthetic frames, marks, pauses, forks and the thread's
 * end.
 */
#pragma once

#include "record/pipeline/pipeline.h"
#include "record/stream/captured.h"

/* The caches, buffers and counts of one worker. */
struct slot_decoder {
	struct repair repair;
	struct value_decoder values;
	/* These are of this run. */
	uint64_t paused; /* nanoseconds that threads have waited for the recorder */
	uint64_t overwritten; /* calls that were lost, because their events made no sense */
};

struct slot_decoder *slot_decoder_create(struct pipeline_shared *shared);
void slot_decoder_destroy(struct slot_decoder *decoder);

/* Notes how long the thread waited for the chunk that has this header. */
void slot_decoder_begin_chunk(struct slot_decoder *decoder, struct pipeline *pipeline,
			      const struct ftr_chunk *header);

/* Takes the events from the cursor up to the slot end. False if it stops at a free slot first. */
bool slot_decoder_take(struct slot_decoder *decoder, struct pipeline *pipeline,
		       struct chunk_cursor *at, uint32_t end);

/* Counts an event that was completed too late to take its place in the order. */
void slot_decoder_take_late(struct slot_decoder *decoder, struct pipeline *pipeline,
			    struct ftr_event event);
