/* The events of the selected threads, merged by time. A thread is open only while it has events. */
#pragma once

#include "analysis/read/selection.h"

struct lane {
	uint32_t thread;
	uint32_t index; /* in selection.threads */
	struct selection_reader reader;
	struct event *next, *end;
	struct cursor annotations;
	/* No larger than need be, since thousands of lanes may be open. */
	VECTOR(struct event) events;
};

struct lane_entry {
	uint64_t time; /* of its next event */
	uint32_t index;
	struct lane *lane; /* NULL until it is first needed */
};

struct timeline {
	const struct selection *selection;
	VECTOR(struct lane_entry) heap;
};

void timeline_init(struct timeline *timeline, const struct selection *selection);
void timeline_deinit(struct timeline *timeline);

/* The lane with the earliest event, or NULL at the end. Valid until the next call. */
struct lane *timeline_next(struct timeline *timeline);

void lane_refill(struct lane *lane);

/* The lane's next event, or NULL. Valid until the lane is next used. */
static inline const struct event *lane_peek(struct lane *lane)
{
	if (lane->next == lane->end)
		lane_refill(lane);
	return lane->next != lane->end ? lane->next : NULL;
}

/* After timeline_next, or a lane_peek that gave an event. */
static inline struct event lane_take(struct lane *lane)
{
	return *lane->next++;
}

/* Those of the event just taken. Needed for each that has some, and valid until the next peek. */
static inline struct cursor lane_take_annotations(struct lane *lane)
{
	return take_counted(&lane->annotations);
}
