#include "trace/ring.h"

#include <sys/param.h>

/* What a file has besides the bodies: each block's header and head, and each thread's record. */
#define BLOCK_OVERHEAD (sizeof(struct block_header) + 20)
#define TRACK_OVERHEAD 24

static void track_destroy(struct ring_track *track)
{
	for (struct ring_block *block = track->first, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	vector_deinit(&track->stack);
	free(track);
}

void ring_deinit(struct block_ring *ring)
{
	vector_each(track, &ring->tracks)
		track_destroy(*track);
	vector_deinit(&ring->tracks);
	vector_deinit(&ring->queue);
}

static int by_thread(const void *thread, const void *track)
{
	return COMPARE(*(const uint32_t *)thread, (*(struct ring_track *const *)track)->thread);
}

struct ring_track *ring_find_track(const struct block_ring *ring, uint32_t thread)
{
	if (!ring->tracks.count)
		return NULL;

	struct ring_track **found = bsearch(&thread, ring->tracks.items, ring->tracks.count,
					    sizeof(*ring->tracks.items), by_thread);

	return found ? *found : NULL;
}

static struct ring_track *track_of(struct block_ring *ring, uint32_t thread)
{
	struct ring_track *track = ring_find_track(ring, thread);

	if (track)
		return track;
	track = NEW(struct ring_track);
	track->thread = thread;
	vector_reserve(&ring->tracks, 1);

	size_t at = ring->tracks.count++;

	for (; at && ring->tracks.items[at - 1]->thread > thread; at--)
		ring->tracks.items[at] = ring->tracks.items[at - 1];
	return ring->tracks.items[at] = track;
}

void site_stack_advance(site_stack *stack, const struct ring_block *block)
{
	struct cursor body = cursor_over(block->body, block->size), opening = take_counted(&body);
	const uint64_t unchanged = take_varint(&opening);

	stack->count = MIN(stack->count, unchanged);
	while (cursor_left(&opening))
		vector_push(stack, (uint32_t)take_varint(&opening));
}

static uint64_t cost_of(const struct ring_track *track, const struct ring_block *block)
{
	return block->size + BLOCK_OVERHEAD + (track->first ? 0 : TRACK_OVERHEAD);
}

static void drop_first(struct block_ring *ring, struct ring_track *track)
{
	struct ring_block *block = track->first;

	track->first = block->next;
	track->bytes -= cost_of(track, block);
	ring->bytes -= cost_of(track, block);
	if (block->type == BLOCK_EVENTS) {
		site_stack_advance(&track->stack, block);
		track->has_lost = true;
		track->lost_until = block->events.last_time << TRACE_TIME_SHIFT;
		track->lost_calls += block->events.calls;
		ring->lost_calls += block->events.calls;
		ring->whole_from = MAX(ring->whole_from, track->lost_until);
	}
	free(block);
}

void ring_trim(struct block_ring *ring)
{
	const uint64_t share = ring->size / 2 / (ring->live_tracks ?: 1);

	while (!ring->is_held && ring->bytes > ring->size) {
		struct ring_track *track = ring->queue.items[ring->queue_head++];

		if (track->is_live && track->bytes <= share)
			vector_push(&ring->queue, track);
		else
			drop_first(ring, track);
	}
	if (ring->queue_head > ring->queue.count / 2) {
		vector_drop(&ring->queue, ring->queue_head);
		ring->queue_head = 0;
	}
}

static void add(struct block_ring *ring, uint64_t thread, struct ring_block head,
		const byte_buffer *body)
{
	struct ring_track *track = track_of(ring, (uint32_t)thread);
	struct ring_block *block = must(malloc(sizeof(*block) + body->count));

	*block = head;
	block->size = (uint32_t)body->count;
	memcpy(block->body, body->items, body->count);
	track->bytes += cost_of(track, block);
	ring->bytes += cost_of(track, block);
	*(track->first ? &track->last->next : &track->first) = block;
	track->last = block;
	vector_push(&ring->queue, track);
	ring_trim(ring);
}

void ring_add_events(struct block_ring *ring, const struct event_summary *summary,
		     const byte_buffer *body)
{
	ring->latest = MAX(ring->latest, summary->last_time << TRACE_TIME_SHIFT);
	add(ring, summary->thread, (struct ring_block){ .type = BLOCK_EVENTS, .events = *summary },
	    body);
}

void ring_add_sideband(struct block_ring *ring, enum block_type type,
		       const struct sideband_summary *summary, const byte_buffer *body)
{
	add(ring, summary->thread, (struct ring_block){ .type = type, .sideband = *summary }, body);
}

void ring_set_live(struct block_ring *ring, const uint32_t *threads, size_t count)
{
	size_t left = 0;

	vector_each(track, &ring->tracks)
		(*track)->is_live = false;
	for (size_t i = 0; i < count; i++)
		track_of(ring, threads[i])->is_live = true;
	ring->live_tracks = count;
	vector_each(track, &ring->tracks) {
		if ((*track)->is_live || (*track)->first)
			ring->tracks.items[left++] = *track;
		else
			track_destroy(*track);
	}
	ring->tracks.count = left;
}
