/*
 * Tells what one clock of a thread read when another read a given time. Filters and timelines go by
 * one clock and durations by another, and only all of a thread's events relate the two. So the map
 * reads the thread for itself, as far as it is asked.
 */
#pragma once

#include "analysis/events/event_stream.h"

typedef VECTOR(uint64_t) time_list;

/* It must not move. */
struct clock_map {
	struct event_stream to;
	struct event_stream *from; /* NULL if the first clock is the recorded one */
	time_list times[2]; /* of entries and exits, on each clock */
	size_t next, count; /* among those that are known on both */
	uint64_t last[2]; /* the one before the next, on each clock */
	/* These are by the second clock: the waits ahead, and what is left of those behind. */
	VECTOR(struct mapped_wait {
		size_t before; /* the place of the next entry or exit among the times */
		struct event event;
	}) waits;
	size_t next_wait;
	uint64_t waited[WAIT_KINDS];
};

/*
 * The plan has the second clock. No time before its start will be asked for, and no event beyond
 * its depth.
 */
void clock_map_init(struct clock_map *map, const struct clock_choice *from,
		    const struct read_plan *to, uint32_t thread);
void clock_map_deinit(struct clock_map *map);

/* The times that are asked for must not fall. */
uint64_t clock_map_time(struct clock_map *map, uint64_t time);

/* Puts events on the second clock. Waits lose what that clock does not count. */
void clock_map_convert(struct clock_map *map, struct event *events, size_t count);
