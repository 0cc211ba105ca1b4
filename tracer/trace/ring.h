/*
 * The latest blocks of a recording, compressed as in a file, within the size of that file. The
 * oldest go first; but half the ring is shared out equally among the live threads, and one that is
 * within its share loses nothing to the others. Times are nanoseconds.
 */
#pragma once

#include "trace/format.h"

struct ring_block {
	struct ring_block *next;
	enum block_type type;
	uint32_t size;
	union {
		struct event_summary events;
		struct sideband_summary sideband;
	};
	uint8_t body[];
};

typedef VECTOR(uint32_t) site_stack; /* outermost first */

/* What the ring has of one thread. */
struct ring_track {
	uint32_t thread;
	bool is_live;
	bool has_lost; /* events */
	uint64_t lost_until, lost_calls;
	site_stack stack; /* before the last block of events that was lost */
	struct ring_block *first, *last;
	uint64_t bytes;
};

/* Zero but for the size to begin with. */
struct block_ring {
	uint64_t size, bytes;
	bool is_held; /* the caller's to set: it grows instead, until ring_trim */
	uint64_t whole_from; /* no thread has lost a later event */
	uint64_t latest; /* event */
	uint64_t lost_calls;
	size_t live_tracks;
	VECTOR(struct ring_track *) tracks; /* by thread */
	VECTOR(struct ring_track *) queue; /* one for each block, oldest first */
	size_t queue_head;
};

void ring_deinit(struct block_ring *ring);

void ring_add_events(struct block_ring *ring, const struct event_summary *summary,
		     const byte_buffer *body);
void ring_add_sideband(struct block_ring *ring, enum block_type type,
		       const struct sideband_summary *summary, const byte_buffer *body);
void ring_trim(struct block_ring *ring);

/* NULL if there is none. */
struct ring_track *ring_find_track(const struct block_ring *ring, uint32_t thread);

/* Says which threads are live. Others are forgotten once they have no blocks. */
void ring_set_live(struct block_ring *ring, const uint32_t *threads, size_t count);

/* From the calls that were open before the thread's previous block, to those before this one. */
void site_stack_advance(site_stack *stack, const struct ring_block *block);
