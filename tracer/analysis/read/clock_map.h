/*
 * Tells what one clock of a thread read when another read a given time. Filters and timelines go by
 * one clock and durations by another, and only all of a thread's events relate the two. So the map
 * reads the thread for itself, as far as it is asked.
 */
#pragma once

#include "analysis/read/retime.h"
#include "analysis/read/waiting.h"

/* It must not move. The caller may set what the second retimer's header allows. */
struct clock_map {
	struct reader reader;
	struct wait_merger merger;
	struct retimer from, to;
	VECTOR(struct event) events[2]; /* the batch on each clock, with entries and exits alone */
	size_t next;
	struct event last[2]; /* the one before that, on each clock */
	uint64_t waited[WAIT_KINDS]; /* by the second clock; see clock_map_convert */
};

/* No time before the start will be asked for. That is a recorded time, and may be 0. */
void clock_map_init(struct clock_map *map, struct trace *trace, uint32_t thread,
		    const struct clock_choice clocks[2], bool has_waits, uint64_t start);
void clock_map_deinit(struct clock_map *map);

/* The times that are asked for must not fall. */
uint64_t clock_map_time(struct clock_map *map, uint64_t time);

/* Puts events on the second clock. Waits lose what that clock does not count. */
void clock_map_convert(struct clock_map *map, struct event *events, size_t count);
