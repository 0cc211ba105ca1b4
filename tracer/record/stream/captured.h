/* Turns the arguments and results that the runtime has captured into annotations of events. */
#pragma once

#include "record/pipeline/repair.h"
#include "record/symbolize/actions.h"

#define KNOWN_WORD_BITS 10

/* How a captured word was last shown at some entry or exit. */
struct known_word {
	uint64_t word;
	uint32_t tag;
	ftr_file_page page;
	uint8_t annotations[24]; /* counted */
};

/* Zero but for the first two fields to begin with. */
struct value_decoder {
	struct actions *actions;
	struct repair *repair;
	byte_buffer payload; /* scratch */
	struct known_word known_words[1 << KNOWN_WORD_BITS];
};

/* A place in a chunk. */
struct chunk_cursor {
	const struct ftr_event *events;
	uint32_t slot, capacity;
};

/*
 * Takes the captured bytes that begin at the cursor, their event, and any such that follow before
 * the slot end. Returns how many slots that was, or 0 if the first bytes make no sense.
 */
uint32_t take_captured(struct value_decoder *decoder, struct shadow *shadow, struct chunk_cursor at,
		       uint32_t end);
