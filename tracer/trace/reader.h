/*
 * Reads one thread's events. They are balanced and in time order whatever the file holds. At a
 * missing block or an early end, the open calls end as unfinished, and after the gap they resume.
 */
#pragma once

#include "trace/event.h"
#include "trace/omission.h"

#define DEPTH_UNLIMITED UINT32_MAX
/* A few bytes can open millions of calls, so "unlimited" stops near here, with a warning. */
#define DEPTH_PLAUSIBLE (1 << 20)

typedef VECTOR(uint32_t) site_list;

struct reader {
	struct trace *trace;
	const struct thread_events *thread;
	size_t next_block;
	uint64_t next_sequence;
	uint64_t max_depth;
	/* If the caller sets this, it receives each batch's annotations. */
	byte_buffer *annotations;
	bool with_tracer_work; /* the caller sets this to get PAUSE_IN_TRACER */
	bool with_marks; /* the caller sets this, and annotations, to get marks */
	size_t end_block; /* the caller may set this, to make the reader halt before that block */
	/*
	 * The caller may set these. Blocks that lie wholly at this depth or below lose the calls
	 * that omission.h describes, and the list gets their entries.
	 */
	uint32_t omits_from_depth;
	token_list *omitted_entries;
	VECTOR(bool) skippable; /* by block */

	/* The current block. */
	const struct event_block *block;
	byte_buffer tokens, deltas, extra_bytes;
	VECTOR(uint16_t) places; /* of the events that are left, if any may be omitted */
	bool omits;
	size_t event_count; /* of those that are left */
	struct cursor opening; /* valid until the trace next reads a body */
	struct cursor extra;
	size_t extra_taken; /* the place in extra, while the columns are released */
	size_t decoded_bytes; /* this reader's part of the trace's decoded_bytes */
	size_t next_event;

	uint64_t time; /* in the file's unit */
	uint64_t depth; /* of the calls that were entered through this reader */
	uint64_t unseen_depth; /* open calls below those, whose entries were lost */
	uint64_t exits_due;
	VECTOR(uint32_t) entries_due; /* sites, innermost first */
};

/*
 * Calls deeper than max_depth are left out, and blocks that hold only such calls are not even read.
 */
void reader_init(struct reader *reader, struct trace *trace, uint32_t thread, uint32_t max_depth);
void reader_deinit(struct reader *reader);

/*
 * Lets the reader skip blocks whose calls all end before the time. Their events are replaced by as
 * few as keep the depth right. This works only without a max_depth, and must come before the first
 * batch.
 */
void reader_skip_to(struct reader *reader, uint64_t time);

/* Whether the reader has read so many blocks, and is as their heads say that it should be. */
bool reader_is_after(const struct reader *reader, size_t blocks);

/* Makes it so, without reading. */
void reader_jump_after(struct reader *reader, size_t blocks);

/*
 * After a jump, opens the next block and gives the sites of the calls that are open before it,
 * outermost first. False if the block does not have them all.
 */
bool reader_take_opening(struct reader *reader, site_list *sites);

/* Gives up to EVENT_BATCH events, or 0 at the end or at end_block. */
size_t reader_next(struct reader *reader, struct event events[EVENT_BATCH]);
