#include "record/stream/decoder.h"

#include <assert.h>

#include "base/workers.h"
#include "record/stream/python_events.h"

struct slot_decoder *slot_decoder_create(struct pipeline_shared *shared)
{
	struct slot_decoder *decoder = NEW(struct slot_decoder);

	decoder->repair.context.table = &shared->table;
	decoder->values.actions = shared->actions;
	decoder->values.repair = &decoder->repair;
	return decoder;
}

void slot_decoder_destroy(struct slot_decoder *decoder)
{
	if (!decoder)
		return;
	repair_deinit(&decoder->repair);
	vector_deinit(&decoder->values.payload);
	free(decoder);
}

/* Returns the pause's length in nanoseconds. */
static uint64_t take_pause(struct pipeline *pipeline, enum pause_kind kind, uint64_t end,
			   uint64_t ticks)
{
	struct timebase *timebase = pipeline->shared->timebase;
	struct emitter *out = &pipeline->shadow.out;

	/* What comes before a thread's first call is no part of any call. */
	if (!ticks || ticks > end || (kind == PAUSE_IN_TRACER && !out->time))
		return 0;
	const uint64_t start = timebase_ns(timebase, end - ticks);
	const uint64_t ns = timebase_ns(timebase, end) - start;
	const struct event pause = event_pause(kind, end, ns);

	pipeline->accounting.pauses_ns += ns;
	out->time = end;
	emit(out, pause.paused, pause.flags);
	return ns;
}

void slot_decoder_begin_chunk(struct slot_decoder *decoder, struct pipeline *pipeline,
			      const struct ftr_chunk *header)
{
	decoder->paused +=
		take_pause(pipeline, PAUSE_FOR_RECORDER, header->taken_at, header->waited);
	if (worker_is_alone())
		costs_update(pipeline->shared->costs);
}

/* After a longjmp or a throw, this event may be the first sign that calls have been left. */
static void leave_dead_calls(struct shadow *shadow, uint32_t position)
{
	const struct frame *frames = shadow->frames.items;
	size_t top = shadow_top(shadow);

	if (!frames[top].site || height(position, frame_position(&frames[top])) > FAR)
		return;
	while (frames[top].site && height(position, frame_base(frames, top)) > 0)
		top--;
	/* Far above all that is open, it is on some other stack. */
	if (top < shadow_top(shadow) &&
	    (frames[top].site || height(position, frame_position(&frames[top + 1])) < NEAR))
		shadow_abandon_above(shadow, top);
}

static bool is_region(uint32_t tag)
{
	return tag - FTR_TAG_REGION < 2 * FTR_MAX_SITES;
}

static bool take_region(struct pipeline *pipeline, struct ftr_event event)
{
	const uint32_t site =
		actions_synthetic_site(pipeline->shared->actions, (event.tag - FTR_TAG_REGION) / 2);

	if (!site)
		return false;
	pipeline->shadow.out.time = event.time;
	leave_dead_calls(&pipeline->shadow, event.position);
	interleaver_add(&pipeline->interleaver, event.tag % 2 ? REGION_END : REGION_BEGIN, site);
	return true;
}

/* The mark's text lies in the slots at the cursor. */
static bool take_mark(struct shadow *shadow, struct ftr_event event, const struct chunk_cursor *at)
{
	const char *slots = (const char *)(at->events + at->slot);
	const size_t length = event.tag - FTR_TAG_MARK;
	char text[FTR_MAX_MARK_LENGTH];

	if (length > sizeof(text) || ftr_payload_slots(length) > at->capacity - at->slot)
		return false;
	for (size_t i = 0; i < length; i++)
		text[i] = slots[ftr_payload_place(i)];
	shadow->out.time = event.time;
	leave_dead_calls(shadow, event.position);
	emit(&shadow->out, 0, EVENT_MARK_FLAGS);
	put_counted(&shadow->out.batch->annotations, text, length);
	return true;
}

static bool is_blank(uint32_t tag)
{
	return tag == FTR_TAG_FILLER || (tag & ~1U) == FTR_TAG_PROBE;
}

/* Takes one event that is not a machine call's. False if it makes no sense. */
static bool take_special(struct pipeline *pipeline, struct chunk_cursor *at)
{
	const struct ftr_event event = at->events[at->slot++];

	switch (event.tag) {
	case FTR_TAG_SYNTHETIC:
		return take_python_event(pipeline, event);
	case FTR_TAG_OVERHEAD:
		take_pause(pipeline, PAUSE_IN_TRACER, event.time, event.position);
		return true;
	case FTR_TAG_CPU_TIME:
		/* The calls that this time includes must have been measured. */
		emitter_flush(&pipeline->shadow.out);
		__attribute__((fallthrough));
	case FTR_TAG_COUNT_BLOCK:
	case FTR_TAG_COUNT_BATCH:
	case FTR_TAG_UNHOOKED:
		return meter_take_report(&pipeline->meter, event,
					 enable_filter_on_since(&pipeline->enable));
	case FTR_TAG_FORK:
		pipeline->shadow.out.time = event.time;
		interleaver_settle(&pipeline->interleaver);
		forks_add(&pipeline->shared->forks, event.position, &pipeline->interleaver);
		return true;
	case FTR_TAG_THREAD_END:
		pipeline->shadow.out.time = event.time;
		interleaver_unwind(&pipeline->interleaver);
		return true;
	default:
		if (is_region(event.tag))
			return take_region(pipeline, event);
		if (event.tag > FTR_TAG_VALUES)
			return take_python_payload(pipeline, event.tag - FTR_TAG_VALUES, at);
		return is_blank(event.tag) || take_mark(&pipeline->shadow, event, at);
	}
}

bool slot_decoder_take(struct slot_decoder *decoder, struct pipeline *pipeline,
		       struct chunk_cursor *at, uint32_t end)
{
	struct shadow *shadow = &pipeline->shadow;

	assert(end <= at->capacity);
	while (at->slot < end) {
		at->slot += (uint32_t)repair_feed(&decoder->repair, shadow, at->events + at->slot,
						  end - at->slot);
		if (at->slot == end)
			break;
		const uint32_t tag = __atomic_load_n(&at->events[at->slot].tag, __ATOMIC_ACQUIRE);

		if (!tag)
			return false;
		if (tag == FTR_TAG_SYNTHETIC && take_python_run(pipeline, at, end))
			continue;

		const uint32_t taken = tag >= FTR_TAG_VALUES ?
					       take_captured(&decoder->values, shadow, *at, end) :
					       0;

		at->slot += taken;
		/* A lower tag was filled in just now, and is for stack repair to take. */
		if (!taken && tag >= 2 * FTR_MAX_SITES)
			decoder->overwritten += !take_special(pipeline, at);
		while (at->slot < end &&
		       is_blank(__atomic_load_n(&at->events[at->slot].tag, __ATOMIC_RELAXED)))
			at->slot++;
	}
	return true;
}

void slot_decoder_take_late(struct slot_decoder *decoder, struct pipeline *pipeline,
			    struct ftr_event event)
{
	const uint32_t index =
		is_region(event.tag) && event.tag % 2 == 0 ?
			(event.tag - FTR_TAG_REGION) / 2 :
		event.tag == FTR_TAG_SYNTHETIC ?
			event.position & ~(FTR_SYNTHETIC_AWAIT | FTR_SYNTHETIC_SCRIPT) :
			0;
	/* With any other manner the index is no site's, and the event no call. */
	const uint32_t site = index && index < FTR_MAX_SITES ?
				      actions_synthetic_site(pipeline->shared->actions, index) :
				      0;

	if (site) {
		emit(&pipeline->shadow.out, site, 0);
		emit(&pipeline->shadow.out, 0, EVENT_INFERRED);
	} else {
		repair_feed_late(&decoder->repair, &pipeline->shadow, event.tag);
	}
}
