#include "analysis/read/clock_map.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"

void clock_map_init(struct clock_map *map, struct trace *trace, uint32_t thread,
		    const struct clock_choice clocks[2], bool has_waits, uint64_t start)
{
	*map = (struct clock_map){ 0 };
	reader_init(&map->reader, trace, thread, DEPTH_UNLIMITED);
	reader_skip_to(&map->reader, start);
	map->reader.with_tracer_work = true;
	if (has_waits)
		wait_merger_init(&map->merger, trace, thread, start);
	retimer_init(&map->from, trace, thread, &clocks[0]);
	retimer_init(&map->to, trace, thread, &clocks[1]);
}

void clock_map_deinit(struct clock_map *map)
{
	retimer_deinit(&map->from);
	retimer_deinit(&map->to);
	wait_merger_deinit(&map->merger);
	reader_deinit(&map->reader);
	vector_deinit(&map->events[0]);
	vector_deinit(&map->events[1]);
}

/* Returns how many are left. */
static size_t drop_pauses(struct event *events, size_t count, uint64_t waited[WAIT_KINDS])
{
	size_t kept = 0;

	while (kept < count && likely(!(events[kept].flags & EVENT_PAUSE)))
		kept++;
	for (size_t i = kept; i < count; i++) {
		if (likely(!(events[i].flags & EVENT_PAUSE)))
			events[kept++] = events[i];
		else if (waited && event_is_wait(&events[i]))
			waited[event_pause_kind(&events[i]) - PAUSE_BLOCKED] += events[i].paused;
	}
	return kept;
}

static bool refill(struct clock_map *map)
{
	struct event raw[EVENT_BATCH];
	const size_t count = wait_merger_next(&map->merger, &map->reader, raw);

	for (int side = 0; count && side < 2; side++) {
		struct retimer *retimer = side ? &map->to : &map->from;
		size_t made = count;

		map->events[side].count = 0;
		vector_reserve(&map->events[side], count + RETIME_SLACK);
		if (clock_is_recorded(&retimer->choice))
			memcpy(map->events[side].items, raw, count * sizeof(*raw));
		else
			made = retime(retimer, raw, count, map->events[side].items);
		map->events[side].count =
			drop_pauses(map->events[side].items, made, side ? map->waited : NULL);
		map->next = 0;
	}
	assert(map->events[0].count == map->events[1].count);
	return count;
}

static void pass_to(struct clock_map *map, size_t next)
{
	if (next > map->next)
		for (int side = 0; side < 2; side++)
			map->last[side] = map->events[side].items[next - 1];
	map->next = next;
}

/* Of events that have one time, the first is the timed one, and the others have its time anyway. */
uint64_t clock_map_time(struct clock_map *map, uint64_t time)
{
	while (map->next == map->events[0].count || vector_last(&map->events[0]).time < time) {
		pass_to(map, map->events[0].count);
		if (!refill(map))
			return map->last[1].time + time - MIN(time, map->last[0].time);
	}

	size_t next = map->next;

	while (map->events[0].items[next].time < time)
		next++;
	pass_to(map, next);

	const uint64_t after = map->events[1].items[next].time;

	return map->events[0].items[next].time == time ?
		       after :
		       MIN(after, map->last[1].time + time - MIN(time, map->last[0].time));
}

void clock_map_convert(struct clock_map *map, struct event *events, size_t count)
{
	for (struct event *event = events; event < events + count; event++) {
		event->time = clock_map_time(map, event->time);
		if (likely(!event_is_wait(event)))
			continue;

		uint64_t *waited = &map->waited[event_pause_kind(event) - PAUSE_BLOCKED];

		event->paused = (uint32_t)MIN(event->paused, *waited);
		*waited -= event->paused;
	}
}
