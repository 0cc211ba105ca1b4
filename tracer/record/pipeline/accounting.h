/*
 * The tracer's own time in one thread. A reader works that out from the events, so what the
 * recording's filters have dropped is put back among them as pauses.
 */
#pragma once

#include "record/core/costs.h"
#include "trace/event.h"

struct overhead_mark {
	uint64_t time; /* nanoseconds */
	uint64_t ps, pauses_ns;
};

/* All zero is empty. */
struct spent {
	uint64_t hooks_ps, pauses_ns;
	/* Only under filters: both at each batch's ends. */
	VECTOR(struct overhead_mark) marks;
	size_t first_mark;
	uint64_t event_ps; /* lately */
};

/* What a call costs, in picoseconds, by the trace's site number. */
struct site_costs {
	const struct costs *costs;
	const uint8_t *styles;
};

void accounting_deinit(struct spent *spent);

/* For each batch before it is filtered; with_marks if it will be. */
void accounting_add(struct spent *spent, const struct site_costs *costs, const struct event *events,
		    size_t count, bool with_marks);

/* In a shorter gap between kept events, a pause would cost more space than it is worth. */
#define MIN_PAUSE_GAP 256

/* Nanoseconds in the hooks of dropped calls, between two kept events. Times must not fall. */
uint64_t accounting_between(struct spent *spent, uint64_t start, uint64_t end);

/* Nanoseconds in hooks and pauses up to a kept event. */
uint64_t accounting_until(struct spent *spent, uint64_t time);
