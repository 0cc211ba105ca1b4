/*
 * Reads one thread on one clock: decodes its blocks, merges its waits in, retimes it and cuts its
 * depth. It goes a *stretch* at a time, which is a series of whole blocks.
 *
 * A *seam* is a boundary between blocks at which the file tells all that a reader knows, but for
 * the time on its clock. So a second reader can start at a seam, and the first can then adopt what
 * that one did; stretches.h does so. The result is the same as if the first had read it all.
 */
#pragma once

#include "analysis/events/retime.h"
#include "analysis/events/waiting.h"

/* A batch has room for this many events. */
#define RETIMED_BATCH (EVENT_BATCH + RETIME_SLACK)

/*
 * Fewer events are not worth a job, so no seam follows a block with under half as many calls. Only
 * the fuzzer changes this.
 */
extern size_t least_job_events;

struct read_plan {
	struct trace *trace;
	struct clock_choice clock;
	const struct correction *corrections; /* by function; or NULL */
	/* Only this range of the recorded clock is wanted, though more may be given. */
	uint64_t from, until;
	uint32_t depth; /* unless the clock is the recorded one, a limit rules out annotations */
	bool has_waits; /* there are waits, which the clock must allow for */
	bool with_waits, with_annotations, with_marks;
	bool with_recorded_times;
	bool omits_untimed; /* untimed calls with no timed callee may be left out */
	bool with_omitted_entries;
	/* Each stretch is balanced: it resumes the calls that are open, and ends them again. */
	bool closes_stretches;
};

/* The times of the first and the last entry or exit. All zero is empty. */
struct call_span {
	uint64_t first, last;
	bool has_calls;
};

void call_span_add(struct call_span *span, const struct event *events, size_t count);

struct raw_batch {
	struct event events[EVENT_BATCH];
	size_t count;
};

/* It must not move. */
struct thread_reader {
	struct read_plan plan;
	uint32_t thread;
	struct reader reader;
	struct wait_merger merger;
	struct retimer retimer;

	/* These are of the last batch, if the plan asks for them. */
	byte_buffer annotations;
	VECTOR(uint64_t) recorded_times; /* of its entries and exits */
	token_list omitted_entries; /* these add up until the caller clears them */
	/* If the caller sets this, it gets each batch as it was before it was retimed. */
	struct raw_batch *raw;
	struct call_span span; /* of all that it gave */

	size_t end; /* the block after its stretch */
	enum {
		STRETCH_OVER,
		STRETCH_OPENING,
		STRETCH_READING,
		STRETCH_CLOSING
	} phase;
	size_t next_call; /* the open call that is to be resumed or ended next */
	uint64_t last_time; /* of the last event, on the recorded clock */
	bool has_jumped; /* so its waits and samples lag behind */
	bool is_past_until; /* which only ends a reading for estimates */
};

void thread_reader_init(struct thread_reader *reader, const struct read_plan *plan,
			uint32_t thread);
void thread_reader_deinit(struct thread_reader *reader);

static inline bool thread_reader_has_more(const struct thread_reader *reader)
{
	return reader->end < reader->reader.thread->blocks.count && !reader->is_past_until;
}

/* Begins the next stretch, which ends before the block. The last one must be over. */
void thread_reader_begin(struct thread_reader *reader, size_t end);

/* Gives a batch, or 0 at the stretch's end. Only a retimed batch may exceed EVENT_BATCH. */
size_t thread_reader_next(struct thread_reader *reader, struct event *events);

/* The same for at most one raw batch, of which nothing may be left. False at the stretch's end. */
bool thread_reader_step(struct thread_reader *reader, struct event *events, size_t *count);

/* Whether the blocks' heads promise a seam before this block, and whether the reader is at one. */
bool promises_seam(const struct thread_events *thread, size_t block);
bool thread_reader_is_at_seam(const struct thread_reader *reader);

/*
 * Begins a stretch at a later seam that is promised, and gives the sites of the calls that are open
 * there. False if the file is damaged.
 */
bool thread_reader_jump(struct thread_reader *reader, size_t first, size_t end, site_list *opening);

/*
 * Moves the reader to where the other is, which must be a seam or the thread's end. The other
 * jumped to where this one is, and found that opening. False, with nothing done, if the two
 * disagree. The shift takes the times that the other gave to this one's clock.
 */
bool thread_reader_adopt(struct thread_reader *reader, const struct thread_reader *other,
			 const site_list *opening, struct clock_shift *shift);
