#include "analysis/read/clock_map.h"

#include <sys/param.h>

#include "base/error.h"

void clock_map_init(struct clock_map *map, const struct clock_choice *from,
		    const struct read_plan *to, uint32_t thread)
{
	struct read_plan plan = *to;

	*map = (struct clock_map){ 0 };
	/* Untimed calls have the times of their neighbours on every clock. */
	plan.omits_untimed = plan.with_waits = true;
	plan.with_recorded_times = clock_is_recorded(from);
	event_stream_init(&map->to, &plan, thread);
	if (plan.with_recorded_times)
		return;
	plan.clock = *from;
	plan.corrections = NULL;
	plan.with_waits = false;
	event_stream_init(map->from = NEW(struct event_stream), &plan, thread);
}

void clock_map_deinit(struct clock_map *map)
{
	event_stream_deinit(&map->to);
	if (map->from)
		event_stream_deinit(map->from);
	free(map->from);
	vector_deinit(&map->times[0]);
	vector_deinit(&map->times[1]);
	vector_deinit(&map->waits);
}

/* Appends the times of a batch's entries and exits. False at the end. */
static bool read_times(struct clock_map *map, struct event_stream *stream, time_list *times)
{
	struct event events[RETIMED_BATCH];
	const size_t count = event_stream_next(stream, events);

	vector_reserve(times, count + 1);

	uint64_t *end = times->items + times->count;

	for (const struct event *event = events; event < events + count; event++) {
		if (likely(!(event->flags & EVENT_PAUSE)))
			*end++ = event->time;
		else if (event_is_wait(event))
			vector_push(&map->waits,
				    (struct mapped_wait){ (size_t)(end - times->items), *event });
	}
	times->count = (size_t)(end - times->items);
	return count;
}

/* Counts the waits that come before the next entry or exit. */
static void reach_waits(struct clock_map *map)
{
	for (; map->next_wait < map->waits.count &&
	       map->waits.items[map->next_wait].before <= map->next;
	     map->next_wait++) {
		const struct event *wait = &map->waits.items[map->next_wait].event;

		map->waited[event_pause_kind(wait) - PAUSE_BLOCKED] += wait->paused;
	}
}

static bool refill(struct clock_map *map)
{
	const struct thread_reader *reader = &map->to.reader;

	reach_waits(map);
	for (int side = 0; side < 2; side++)
		vector_drop(&map->times[side], map->count);
	map->next = map->count = map->next_wait = map->waits.count = 0;
	if (!read_times(map, &map->to, &map->times[1]))
		return false;
	vector_append(&map->times[0], reader->recorded_times.items, reader->recorded_times.count);
	while (map->from && map->times[0].count < map->times[1].count &&
	       read_times(map, map->from, &map->times[0]))
		continue;
	map->count = MIN(map->times[0].count, map->times[1].count);
	return true;
}

static void pass_to(struct clock_map *map, size_t next)
{
	if (next > map->next)
		for (int side = 0; side < 2; side++)
			map->last[side] = map->times[side].items[next - 1];
	map->next = next;
}

/* Of events that have one time, the first is the timed one, and the others have its time anyway. */
uint64_t clock_map_time(struct clock_map *map, uint64_t time)
{
	while (map->next == map->count || map->times[0].items[map->count - 1] < time) {
		pass_to(map, map->count);
		if (!refill(map))
			return map->last[1] + time - MIN(time, map->last[0]);
	}

	size_t next = map->next;

	while (map->times[0].items[next] < time)
		next++;
	pass_to(map, next);

	const uint64_t after = map->times[1].items[next];

	return map->times[0].items[next] == time ?
		       after :
		       MIN(after, map->last[1] + time - MIN(time, map->last[0]));
}

void clock_map_convert(struct clock_map *map, struct event *events, size_t count)
{
	for (struct event *event = events; event < events + count; event++) {
		event->time = clock_map_time(map, event->time);
		if (likely(!event_is_wait(event)))
			continue;
		reach_waits(map);

		uint64_t *waited = &map->waited[event_pause_kind(event) - PAUSE_BLOCKED];

		event->paused = (uint32_t)MIN(event->paused, *waited);
		*waited -= event->paused;
	}
}
