#include "analysis/read/timeline.h"

#include <sys/param.h>

static int by_time(const void *left, const void *right)
{
	const struct lane_entry *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->index, b->index);
}

void timeline_init(struct timeline *timeline, const struct selection *selection, unsigned flags)
{
	const struct trace *trace = selection->trace;

	*timeline = (struct timeline){ selection, .flags = flags };
	for (uint32_t i = 0; i < selection->threads.count; i++) {
		const struct event_block *first =
			trace->events.items[selection->threads.items[i]].blocks.items;

		/* The thread has only samples. */
		if (!first)
			continue;
		vector_push(&timeline->heap,
			    (struct lane_entry){ first->summary.first_time * trace->time_unit, i,
						 NULL });
	}
	/* A sorted array is a heap. */
	vector_sort(&timeline->heap, by_time);
}

static void lane_destroy(struct lane *lane)
{
	if (!lane)
		return;
	selection_reader_deinit(&lane->reader);
	vector_deinit(&lane->events);
	free(lane);
}

void lane_refill(struct lane *lane)
{
	struct event batch[EVENT_BATCH];
	size_t count = selection_read_sites(&lane->reader, batch);

	if (!count)
		return;
	vector_reserve(&lane->events, count);
	lane->next = memcpy(lane->events.items, batch, count * sizeof(*batch));
	lane->end = lane->next + count;
	lane->annotations =
		cursor_over(lane->reader.annotations.items, lane->reader.annotations.count);
}

void timeline_deinit(struct timeline *timeline)
{
	vector_each(entry, &timeline->heap)
		lane_destroy(entry->lane);
	vector_deinit(&timeline->heap);
}

static struct lane *lane_create(const struct timeline *timeline, uint32_t index)
{
	struct lane *lane = NEW(struct lane);

	lane->index = index;
	lane->thread = timeline->selection->threads.items[index];
	selection_reader_init(&lane->reader, timeline->selection, lane->thread, timeline->flags);
	return lane;
}

/* Returns true if the first entry moved. */
static bool sift_down(struct lane_entry *heap, size_t count)
{
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && by_time(&heap[child + 1], &heap[child]) < 0;
		if (by_time(&heap[at], &heap[child]) <= 0)
			break;

		struct lane_entry later = heap[at];

		heap[at] = heap[child];
		heap[child] = later;
	}
	return at != 0;
}

struct lane *timeline_next(struct timeline *timeline)
{
	struct lane_entry *first = timeline->heap.items;

	while (timeline->heap.count) {
		if (!first->lane)
			first->lane = lane_create(timeline, first->index);

		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): no two entries share a lane. */
		const struct event *event = lane_peek(first->lane);

		if (event) {
			first->time = event->time;
		} else {
			lane_destroy(first->lane);
			*first = first[--timeline->heap.count];
		}
		if (!sift_down(first, timeline->heap.count) && event)
			return first->lane;
	}
	return NULL;
}

uint64_t timeline_turn_end(const struct timeline *timeline)
{
	uint64_t end = UINT64_MAX;

	for (size_t child = 1; child < MIN(timeline->heap.count, 3); child++)
		end = MIN(end, timeline->heap.items[child].time);
	return end;
}
