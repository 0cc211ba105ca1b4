#include "record/stream/chunks.h"

#include "base/error.h"
#include "base/units.h"
#include "record/stream/api.h"
#include "record/stream/captured.h"
#include "record/stream/named.h"

/* The handler that left a hole usually returns at once, so wait a little before going round it. */
#define HOLE_PATIENCE_CHUNKS 8
#define HOLE_PATIENCE_NS (200 * NS_PER_MS)
/* Beyond this many, the oldest are taken to belong to handlers that jumped away. */
#define MAX_HOLES 256
/* Holes come singly, one for each nested handler. */
#define LONGEST_HOLE_RUN 64

static struct ftr_shared *shared_of(const struct stream *stream)
{
	return stream->recording->segment.shared;
}

/* Returns its length in nanoseconds. */
static uint64_t note_pause(struct stream *stream, enum pause_kind kind, uint64_t end,
			   uint64_t ticks)
{
	struct timebase *timebase = &stream->recording->timebase;

	/* What comes before a thread's first call is no part of any. */
	if (!ticks || ticks > end || (kind == PAUSE_IN_TRACER && !stream->shadow.time))
		return 0;

	uint64_t start = timebase_ns(timebase, end - ticks),
		 ns = timebase_ns(timebase, end) - start;
	struct event pause = event_pause(kind, end, ns);

	stream->spent.pauses_ns += ns;
	stream->shadow.time = end;
	shadow_emit(&stream->shadow, pause.paused, pause.flags);
	return ns;
}

void stream_move_to_chunk(struct stream *stream, uint32_t chunk)
{
	stream->chunk = chunk;
	stream->slot = 0;
	stream->recording->owners[chunk] = stream;
	stream->recording->segment.held[ftr_chunk_pool(chunk)]++;

	const struct ftr_chunk *header = &shared_of(stream)->chunks[chunk];

	stream->recording->paused +=
		note_pause(stream, PAUSE_FOR_RECORDER, header->taken_at, header->waited);
	costs_update(&stream->recording->costs, shared_of(stream), &stream->recording->timebase);
}

static void leave_chunk(struct stream *stream)
{
	stream->recording->owners[stream->chunk] = NULL;
	stream->recording->segment.held[ftr_chunk_pool(stream->chunk)]--;
}

/* Counts the calls of holes that have been filled, and gives up on the oldest beyond keep. */
static void settle_holes(struct stream *stream, size_t keep)
{
	struct hole *holes = stream->holes.items;
	size_t count = stream->holes.count, kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct hole hole = holes[i];
		const struct ftr_event *event =
			&ftr_chunk_events(shared_of(stream), hole.chunk)[hole.slot];
		uint32_t tag = __atomic_load_n(&event->tag, __ATOMIC_ACQUIRE);

		if (tag == FTR_TAG_SYNTHETIC_ENTER)
			named_take_late(stream, event->position);
		else if (api_is_region(tag) && tag % 2 == 0)
			named_take_late(stream, (tag - FTR_TAG_REGION) / 2);
		else if (tag)
			repair_feed_late(&stream->recording->repair, &stream->shadow, tag);
		else if (count - i <= keep)
			holes[kept++] = hole;

		/* A chunk's holes are neighbours in the list. */
		bool pinned = (kept && holes[kept - 1].chunk == hole.chunk) ||
			      (i + 1 < count && holes[i + 1].chunk == hole.chunk);

		if (!pinned && hole.chunk != stream->chunk)
			segment_release(&stream->recording->segment, hole.chunk,
					ftr_chunk_capacity(hole.chunk));
	}
	stream->holes.count = kept;
}

/* Steps over a free slot, or over a run of them that is too long to be holes. */
static void pass_hole(struct stream *stream, uint32_t capacity)
{
	const struct ftr_event *events = ftr_chunk_events(shared_of(stream), stream->chunk);
	uint32_t end = stream->slot + 1;

	while (end < capacity && !__atomic_load_n(&events[end].tag, __ATOMIC_RELAXED))
		end++;
	if (end - stream->slot > LONGEST_HOLE_RUN) {
		stream->recording->overwritten += (end - stream->slot) / 2;
		stream->slot = end;
	} else {
		vector_push(&stream->holes, (struct hole){ stream->chunk, stream->slot++ });
	}
}

static bool is_blank(uint32_t tag)
{
	return tag == FTR_TAG_FILLER || (tag & ~1U) == FTR_TAG_PROBE;
}

static void take_mark(struct stream *stream, struct ftr_event event)
{
	if (event.tag == FTR_TAG_SYNTHETIC_ENTER || event.tag == FTR_TAG_SYNTHETIC_LEAVE) {
		named_take(stream, event);
		return;
	}
	if (event.tag == FTR_TAG_OVERHEAD)
		note_pause(stream, PAUSE_IN_TRACER, event.time, event.position);
	if (event.tag == FTR_TAG_OVERHEAD || is_blank(event.tag))
		return;
	if (event.tag != FTR_TAG_FORK && event.tag != FTR_TAG_THREAD_END) {
		stream->recording->overwritten += !api_take(stream, event);
		return;
	}
	stream->shadow.time = event.time;
	interleaver_settle(&stream->interleaver, &stream->shadow);
	if (event.tag == FTR_TAG_FORK)
		forks_add(&stream->recording->forks, event.position, &stream->shadow,
			  &stream->interleaver.open);
	else
		interleaver_unwind(&stream->interleaver, &stream->shadow);
}

/* Takes events up to end. False if it stops at a free slot first. */
static bool take_admitted(struct stream *stream, uint32_t end)
{
	const struct ftr_event *events = ftr_chunk_events(shared_of(stream), stream->chunk);

	while (stream->slot < end) {
		stream->slot += (uint32_t)repair_feed(&stream->recording->repair, &stream->shadow,
						      events + stream->slot, end - stream->slot);
		if (stream->slot == end)
			break;

		uint32_t tag = __atomic_load_n(&events[stream->slot].tag, __ATOMIC_ACQUIRE);

		if (!tag)
			return false;

		uint32_t taken = tag >= FTR_TAG_VALUES ? take_captured(stream, end) : 0;

		stream->slot += taken;
		/* A lower tag was filled in just now, and is repair's to take. */
		if (!taken && tag >= 2 * FTR_MAX_SITES)
			take_mark(stream, events[stream->slot++]);
		while (stream->slot < end &&
		       is_blank(__atomic_load_n(&events[stream->slot].tag, __ATOMIC_RELAXED)))
			stream->slot++;
	}
	return true;
}

/* The same, with any turns between them. */
static bool take_events(struct stream *stream, uint32_t end)
{
	while (stream->slot < end) {
		uint32_t admitted = gate_admit(stream, end);

		if (admitted == stream->slot || !take_admitted(stream, admitted))
			return false;
	}
	return true;
}

static uint32_t chunk_after(const struct stream *stream, uint32_t chunk)
{
	uint32_t next =
		__atomic_load_n(&shared_of(stream)->chunks[chunk].next, __ATOMIC_ACQUIRE) - 1;

	return next < FTR_CHUNKS && !stream->recording->owners[next] ? next : FTR_NO_CHUNK;
}

static bool should_wait_at_hole(struct stream *stream)
{
	uint32_t chunk = stream->chunk;
	uint64_t now = monotonic_ns();

	for (int i = 0; i < HOLE_PATIENCE_CHUNKS && chunk != FTR_NO_CHUNK; i++)
		chunk = chunk_after(stream, chunk);
	stream->stalled_since = stream->stalled_since ?: now;
	return !stream->gone && chunk == FTR_NO_CHUNK &&
	       now - stream->stalled_since < HOLE_PATIENCE_NS;
}

static bool drain_closed_chunk(struct stream *stream)
{
	uint32_t chunk = stream->chunk, next = chunk_after(stream, chunk);
	uint32_t capacity = ftr_chunk_capacity(chunk);

	stream->ready = next != FTR_NO_CHUNK;
	if (!stream->ready)
		return false;
	while (!take_events(stream, capacity)) {
		if (should_wait_at_hole(stream))
			return false;
		pass_hole(stream, capacity);
	}
	stream->stalled_since = 0;
	stream->recording->drained_chunks++;
	leave_chunk(stream);
	if (!stream->holes.count || vector_last(&stream->holes).chunk != chunk)
		segment_release(&stream->recording->segment, chunk, capacity);
	stream_move_to_chunk(stream, next);
	settle_holes(stream, MAX_HOLES);
	return true;
}

size_t stream_drain_closed(struct stream *stream, size_t limit)
{
	size_t drained = 0;

	while (drained < limit && drain_closed_chunk(stream))
		drained++;
	shadow_flush(&stream->shadow);
	return drained;
}

void stream_drain_all(struct stream *stream)
{
	if (!stream_has_hooks(stream))
		return;
	/* With a limit, or a thread that is faster than the recorder would keep it here. */
	stream_drain_closed(stream, stream->gone ?
					    FTR_CHUNKS :
					    stream->recording->segment.granted[FTR_POOL_LARGE]);
	if (!stream->ready)
		take_events(stream, ftr_chunk_capacity(stream->chunk));
	shadow_flush(&stream->shadow);
}

/* Returns how many slots of the chunk have been touched. */
static uint32_t take_last_chunk(struct stream *stream)
{
	const struct ftr_event *events = ftr_chunk_events(shared_of(stream), stream->chunk);
	uint32_t capacity = ftr_chunk_capacity(stream->chunk), used = stream->slot;

	/* A long run of free slots is the end. */
	for (uint32_t slot = used; slot < capacity && slot <= used + LONGEST_HOLE_RUN; slot++)
		if (events[slot].tag || events[slot].position)
			used = slot + 1;
	while (!take_events(stream, used))
		stream->slot++;
	return used;
}

void stream_take_last_events(struct stream *stream)
{
	bool recycle = stream->gone;

	stream->gone = true;
	costs_update(&stream->recording->costs, shared_of(stream), &stream->recording->timebase);
	stream_drain_all(stream);

	uint32_t used = take_last_chunk(stream);

	if (recycle) {
		settle_holes(stream, 0);
		segment_release(&stream->recording->segment, stream->chunk, used);
	}
	leave_chunk(stream);
}
