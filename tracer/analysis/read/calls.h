/* The selected calls one at a time, each as it ends. Slower than a profile, and knows more. */
#pragma once

#include "analysis/read/grouping.h"
#include "analysis/read/selection.h"

/* A time, and the parts of it that were spent off the CPU. They never exceed it. */
struct stretch {
	uint64_t time, blocked, preempted;
};

static inline struct stretch stretch_plus(struct stretch a, struct stretch b)
{
	return (struct stretch){ a.time + b.time, a.blocked + b.blocked,
				 a.preempted + b.preempted };
}

static inline struct stretch stretch_minus(struct stretch a, struct stretch b)
{
	return (struct stretch){ a.time - b.time, a.blocked - b.blocked,
				 a.preempted - b.preempted };
}

struct call {
	uint32_t site, flags; /* of its entry */
	uint32_t row; /* its function, or that one's group */
	bool is_outermost; /* of the open calls in its row */
	struct stretch start; /* with all the thread's waits until then */
	struct stretch total, self;
};

/* It must not move. */
struct call_reader {
	VECTOR(struct call) callers; /* of the call that was given, outermost first */
	size_t thread; /* likewise its place in selection.threads */

	const struct selection *selection;
	const uint32_t *groups;
	uint32_t *nesting;
	struct selection_reader reader;
	bool is_reading;
	struct stretch now;
	uint64_t waits[PAUSE_KINDS]; /* since then */
	struct event events[EVENT_BATCH];
	size_t next, count;
};

/* The grouping may be NULL. */
void call_reader_init(struct call_reader *reader, const struct selection *selection,
		      const struct grouping *grouping);
void call_reader_deinit(struct call_reader *reader);

#define AUTO_CALL_READER CLEANUP(call_reader_deinit) struct call_reader

/* Goes through one thread after another. Resumed calls are among those given. */
bool call_reader_next(struct call_reader *reader, struct call *call);
