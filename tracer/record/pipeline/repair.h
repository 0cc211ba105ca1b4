/*
 * Stack repair: turns a thread's raw events, in which exits go missing and stacks switch, into
 * balanced calls. Every entry becomes exactly one call; only its nesting and its end are inferred.
 *
 * A call's parent is the nearest open frame whose function holds the return address. The position
 * on the stack breaks ties, and covers callers without hooks. Position alone is not enough: with
 * -finstrument-functions it depends on the callee's own frame size, inlined calls share their
 * host's frame, and the exit hook can be reached by a jump. A function that returns to the signal
 * restorer nests under what it interrupted.
 *
 * Each site keeps a prediction: which frame was on top last time, and how far away. While the
 * prediction holds, an event costs one comparison.
 */
#pragma once

#include "record/pipeline/shadow.h"

/* What a tag's last event did to the stack. It does the same whenever that frame is on top. */
struct prediction {
	uint64_t to_top; /* added to the event's position and tag, gives that frame's key */
	uint32_t to_key; /* added to the same, gives the new frame's key */
	uint32_t output; /* 0 for an exit */
};

/* One worker's caches, which serve any thread. Zero but for the context's table to begin with. */
struct repair {
	struct shadow_context context;
	VECTOR(struct prediction) predictions; /* by tag */
	uint64_t nonsense; /* events that were dropped because they name no site */
};

void repair_deinit(struct repair *repair);

/*
 * Stops at a free slot or a tag that names no site, such as FTR_TAG_FORK. Returns how many it took.
 * One event past count must be readable.
 */
size_t repair_feed(struct repair *repair, struct shadow *shadow, const struct ftr_event *events,
		   size_t count);

/* Like repair_feed, but only while predictions hold, so each event gives one event in the batch. */
size_t repair_feed_expected(struct repair *repair, struct shadow *shadow,
			    const struct ftr_event *events, size_t count);

/* Takes any one entry or exit, and annotates the calls that it begins or ends. */
void repair_feed_annotated(struct repair *repair, struct shadow *shadow,
			   const struct ftr_event *event, annotator *annotate, void *argument);

/* Counts an event that was completed too late to take its place in the order. */
void repair_feed_late(struct repair *repair, struct shadow *shadow, uint32_t tag);
