/*
 * Applies the turns to one thread's calls, between stack repair and the stream's own sink. At an
 * off, the open calls end as unfinished. Repair goes on unseen, and at an on, the calls that are
 * known to be open still are resumed.
 *
 * Dormant hooks miss entries, so the first events after an on are held back: a call that ends among
 * them without having begun has enclosed all that came before. Times are ticks.
 */
#pragma once

#include "record/pipeline/shadow.h"
#include "record/pipeline/tally.h"

struct stream;

struct gate {
	event_sink *sink;
	size_t turns; /* that the thread has been taken through */
	uint32_t leaf; /* the site of an open system call, or 0 */
	size_t to_hold; /* how many more events are to be held back */
	uint64_t holds_since; /* the on, or the last event that has been passed on since */
	size_t depth; /* after that */
	bool is_unsure; /* whether all calls since the on lie on one stack */
	VECTOR(struct event) held;
	byte_buffer annotations; /* of those */
	struct tally_thread tally;
};

/* Takes the place of the shadow's sink. The stream begins at the time. */
void gate_init(struct stream *stream, uint64_t time);
/* For a stream that turns out to begin earlier, at a fork. No call may be open. */
void gate_rewind(struct stream *stream, uint64_t time);
/* Before the calls that are open at the thread's end are unwound. */
void gate_finish(struct stream *stream, uint64_t time);
void gate_deinit(struct gate *gate);

/*
 * Passes the turns before the stream's next slot, and returns up to which slot no other comes: at
 * most end, and the next slot itself if that is free.
 */
uint32_t gate_admit(struct stream *stream, uint32_t end);

/* Before the event, a system call's or a pause, is put in the stream. */
void gate_expect(struct stream *stream, const struct event *event);

/* For a stream that has been drained up to the time: passes the turns, and what is held. */
void gate_catch_up(struct stream *stream, uint64_t time);

/* Tells the tally of the open calls, when it starts. */
void gate_start_tally(struct stream *stream, uint64_t time);
