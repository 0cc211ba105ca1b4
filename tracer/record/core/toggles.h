/*
 * The times at which tracing was turned off and on: by `ftr control`, by the program itself, or
 * from the start. This is the recorder's copy of the ring that <ftr/toggles.h> fills.
 */
#pragma once

#include <ftr/toggles.h>

#include "record/core/segment.h"
#include "record/core/timebase.h"

/* Zero but for the first two fields to begin with. */
struct toggles {
	struct shared_segment *segment;
	struct timebase *timebase;
	VECTOR(uint64_t) times; /* ticks, rising; the first is an off, and they alternate */
	uint32_t taken; /* the shared count, which may have wrapped round */
};

static inline bool toggles_are_off(const struct toggles *toggles)
{
	return ftr_is_off_after(toggles->times.count);
}

/* Copies the new toggles. An event that was complete before this call follows no other toggle. */
void toggles_update(struct toggles *toggles);

/* How many toggles there were up to a time in ticks, or in the trace's nanoseconds. */
size_t toggles_until(struct toggles *toggles, uint64_t ticks);
size_t toggles_until_ns(struct toggles *toggles, uint64_t ns);

/* The time of a toggle in the trace. Toggles count from 0. */
uint64_t toggles_ns(const struct toggles *toggles, size_t index);

/* Turns tracing on or off. False if it was that way already. */
bool toggles_set(struct toggles *toggles, bool on);
