/* The events of the selected threads, merged by time. A thread is open only while it has events. */
#pragma once

#include "analysis/read/selection.h"

struct lane {
	uint32_t thread;
	uint32_t index; /* in selection.threads */
	struct selection_reader reader;
	struct event *next, *end;
	struct cursor annotations;
	/* The buffer is no larger than need be, since thousands of lanes may be open. */
	VECTOR(struct event) events;
};

struct lane_entry {
	uint64_t time; /* the time of the lane's next event */
	uint32_t index;
	struct lane *lane; /* NULL until it is first needed */
};

struct timeline {
	const struct selection *selection;
	unsigned flags;
	VECTOR(struct lane_entry) heap;
};

/* The flags are those of selection_reader_init. */
void timeline_init(struct timeline *timeline, const struct selection *selection, unsigned flags);
void timeline_deinit(struct timeline *timeline);

/* The lane with the earliest event, or NULL at the end. Valid until the next call. */
struct lane *timeline_next(struct timeline *timeline);

/* That lane stays the earliest for its events before this time. */
uint64_t timeline_turn_end(const struct timeline *timeline);

void lane_refill(struct lane *lane);

/* The lane's next event, or NULL. Valid until the lane is next used. */
static inline const struct event *lane_peek(struct lane *lane)
{
	if (lane->next == lane->end)
		lane_refill(lane);
	return lane->next != lane->end ? lane->next : NULL;
}

/* Takes the event that timeline_next or lane_peek has found. */
static inline struct event lane_take(struct lane *lane)
{
	return *lane->next++;
}

/*
 * Takes the annotations of the event that was just taken. It must be called for each event that has
 * some. They are valid until the next peek.
 */
static inline struct cursor lane_take_annotations(struct lane *lane)
{
	return take_counted(&lane->annotations);
}
