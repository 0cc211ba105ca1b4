#include "record/stream/chunks.h"

#include <assert.h>

#include "base/units.h"
#include "base/workers.h"

/* The handler that left a hole usually returns at once, so wait a little before going round it. */
#define HOLE_PATIENCE_CHUNKS 8
#define HOLE_PATIENCE_NS (200 * NS_PER_MS)
/* Beyond this many holes, the oldest are taken to belong to handlers that jumped away. */
#define MAX_HOLES 256
/* Holes come singly, one for each nested handler. */
#define MAX_HOLE_RUN 64

static void enter_chunk(struct chunk_reader *reader, uint32_t chunk)
{
	struct shared_segment *segment = reader->table->segment;

	assert(!reader->table->readers[chunk]);
	reader->chunk = chunk;
	reader->at = (struct chunk_cursor){ ftr_chunk_events(segment->shared, chunk), 0,
					    ftr_chunk_capacity(chunk) };
	reader->table->readers[chunk] = reader;
	segment->held[ftr_chunk_pool(chunk)]++;
	slot_decoder_begin_chunk(reader->decoder, reader->pipeline,
				 &segment->shared->chunks[chunk]);
}

void chunks_set_ready(struct chunk_reader *reader)
{
	reader->ready = true;
	if (reader->place)
		return;
	vector_push(&reader->table->listed, reader);
	reader->place = reader->table->listed.count;
}

void chunks_list_ready(struct chunk_table *table)
{
	size_t count = 0;

	vector_each(entry, &table->listed) {
		struct chunk_reader *reader = *entry;

		if (reader && reader->ready) {
			table->listed.items[count++] = reader;
			reader->place = count;
		} else if (reader) {
			reader->place = 0;
		}
	}
	table->listed.count = count;
}

void chunks_begin(struct chunk_reader *reader, uint32_t chunk)
{
	assert(!chunks_have_begun(reader));
	/* If a hole keeps the chunk from being cleared, a late post must not begin it again. */
	reader->table->segment->shared->chunks[chunk].kind = 0;
	chunks_set_ready(reader);
	enter_chunk(reader, chunk);
}

static void leave_chunk(struct chunk_reader *reader)
{
	reader->table->readers[reader->chunk] = NULL;
	reader->table->segment->held[ftr_chunk_pool(reader->chunk)]--;
}

/* Counts the calls of holes that have been filled, and gives up on the oldest beyond max_holes. */
static void settle_holes(struct chunk_reader *reader, size_t max_holes)
{
	struct hole *holes = reader->holes.items;
	size_t count = reader->holes.count, left = 0;

	for (size_t i = 0; i < count; i++) {
		struct hole hole = holes[i];
		const struct ftr_event *event =
			&ftr_chunk_events(reader->table->segment->shared, hole.chunk)[hole.slot];
		uint32_t tag = __atomic_load_n(&event->tag, __ATOMIC_ACQUIRE);

		if (tag)
			slot_decoder_take_late(reader->decoder, reader->pipeline, *event);
		else if (count - i <= max_holes)
			holes[left++] = hole;

		/* A chunk's holes are neighbours in the list. */
		bool pinned = (left && holes[left - 1].chunk == hole.chunk) ||
			      (i + 1 < count && holes[i + 1].chunk == hole.chunk);

		if (!pinned && hole.chunk != reader->chunk)
			segment_release(reader->table->segment, hole.chunk,
					ftr_chunk_capacity(hole.chunk));
	}
	reader->holes.count = left;
}

/* Steps over a free slot, or over a run of them that is too long to be holes. */
static void pass_hole(struct chunk_reader *reader, uint32_t capacity)
{
	const struct ftr_event *events = reader->at.events;
	uint32_t end = reader->at.slot + 1;

	while (end < capacity && !__atomic_load_n(&events[end].tag, __ATOMIC_RELAXED))
		end++;
	if (end - reader->at.slot > MAX_HOLE_RUN) {
		reader->decoder->overwritten += (end - reader->at.slot) / 2;
		reader->at.slot = end;
	} else {
		vector_push(&reader->holes, (struct hole){ reader->chunk, reader->at.slot++ });
	}
}

/* Takes the events up to end, with any toggles. False if it stops at a free slot first. */
static bool take_events(struct chunk_reader *reader, uint32_t end)
{
	const struct ftr_chunk *header = &reader->table->segment->shared->chunks[reader->chunk];
	struct chunk_cursor *at = &reader->at;

	while (at->slot < end) {
		const uint32_t admitted =
			enable_filter_admit(&reader->pipeline->enable, at->events, at->slot, end,
					    __atomic_load_n(&header->next, __ATOMIC_ACQUIRE));

		if (admitted == at->slot ||
		    !slot_decoder_take(reader->decoder, reader->pipeline, at, admitted))
			return false;
	}
	return true;
}

static uint32_t chunk_after(const struct chunk_reader *reader, uint32_t chunk)
{
	const struct ftr_chunk *header = &reader->table->segment->shared->chunks[chunk];
	const uint32_t next = __atomic_load_n(&header->next, __ATOMIC_ACQUIRE) - 1;

	if (next >= FTR_CHUNKS || reader->table->readers[next])
		return FTR_NO_CHUNK;
	segment_acquire(reader->table->segment, next);
	return next;
}

static bool should_wait_at_hole(struct chunk_reader *reader)
{
	uint32_t chunk = reader->chunk;
	uint64_t now = monotonic_ns();

	for (int i = 0; i < HOLE_PATIENCE_CHUNKS && chunk != FTR_NO_CHUNK; i++)
		chunk = chunk_after(reader, chunk);
	reader->stalled_since = reader->stalled_since ?: now;
	return !reader->gone && chunk == FTR_NO_CHUNK &&
	       now - reader->stalled_since < HOLE_PATIENCE_NS;
}

static bool drain_closed_chunk(struct chunk_reader *reader)
{
	uint32_t chunk = reader->chunk, next = chunk_after(reader, chunk);
	uint32_t capacity = ftr_chunk_capacity(chunk);

	if (next == FTR_NO_CHUNK) {
		reader->ready = false;
		return false;
	}
	chunks_set_ready(reader);
	while (!take_events(reader, capacity)) {
		if (should_wait_at_hole(reader))
			return false;
		pass_hole(reader, capacity);
	}
	reader->stalled_since = 0;
	reader->table->drained++;
	leave_chunk(reader);
	if (!reader->holes.count || vector_last(&reader->holes).chunk != chunk)
		segment_release(reader->table->segment, chunk, capacity);
	enter_chunk(reader, next);
	settle_holes(reader, MAX_HOLES);
	return true;
}

size_t chunks_drain_closed(struct chunk_reader *reader, size_t limit)
{
	size_t drained = 0;

	for (bool goes_on = true; goes_on && drain_closed_chunk(reader);)
		goes_on = ++drained < limit && workers_safepoint();
	emitter_flush(&reader->pipeline->shadow.out);
	return drained;
}

void chunks_drain_all(struct chunk_reader *reader)
{
	if (!chunks_have_begun(reader))
		return;
	/* Without a limit, a thread that is faster than the recorder would keep it here. */
	chunks_drain_closed(reader, reader->gone ? FTR_CHUNKS :
						   reader->table->segment->granted[FTR_POOL_LARGE]);
	if (!reader->ready)
		take_events(reader, reader->at.capacity);
	emitter_flush(&reader->pipeline->shadow.out);
}

/* Returns how many slots of the chunk have been touched. */
static uint32_t take_last_chunk(struct chunk_reader *reader)
{
	const struct ftr_event *events = reader->at.events;
	uint32_t capacity = reader->at.capacity, used = reader->at.slot;

	/* A long run of free slots is the end. */
	for (uint32_t slot = used; slot < capacity && slot <= used + MAX_HOLE_RUN; slot++)
		if (events[slot].tag || events[slot].position)
			used = slot + 1;
	while (!take_events(reader, used))
		reader->at.slot++;
	return used;
}

void chunks_finish(struct chunk_reader *reader)
{
	bool recycle = reader->gone;

	if (!chunks_have_begun(reader))
		return;
	reader->gone = true;
	costs_update(reader->pipeline->shared->costs);
	chunks_drain_all(reader);

	uint32_t used = take_last_chunk(reader);

	if (recycle) {
		settle_holes(reader, 0);
		segment_release(reader->table->segment, reader->chunk, used);
	}
	leave_chunk(reader);
	if (reader->place)
		reader->table->listed.items[reader->place - 1] = NULL;
	vector_deinit(&reader->holes);
}
