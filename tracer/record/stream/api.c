#include "record/stream/api.h"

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

static bool take_region(struct stream *stream, struct ftr_event event)
{
	uint32_t site = actions_synthetic_site(&stream->recording->actions,
					       (event.tag - FTR_TAG_REGION) / 2);

	if (!site)
		return false;
	stream->shadow.time = event.time;
	leave_dead_calls(&stream->shadow, event.position);
	if (event.tag % 2)
		interleaver_end_region(&stream->interleaver, &stream->shadow, site);
	else
		interleaver_begin_region(&stream->interleaver, &stream->shadow, site);
	return true;
}

static bool take_text(struct stream *stream, struct ftr_event event)
{
	struct ftr_shared *shared = stream->recording->segment.shared;
	const char *slots = (const char *)(ftr_chunk_events(shared, stream->chunk) + stream->slot);
	const size_t length = event.tag - FTR_TAG_MARK;
	char text[FTR_MAX_MARK_LENGTH];

	if (length > sizeof(text) ||
	    ftr_payload_slots(length) > ftr_chunk_capacity(stream->chunk) - stream->slot)
		return false;
	for (size_t i = 0; i < length; i++)
		text[i] = slots[ftr_payload_place(i)];
	stream->shadow.time = event.time;
	leave_dead_calls(&stream->shadow, event.position);
	shadow_emit(&stream->shadow, 0, EVENT_MARK_FLAGS);
	put_counted(&stream->shadow.context->annotations, text, length);
	return true;
}

bool api_take(struct stream *stream, struct ftr_event event)
{
	return api_is_region(event.tag) ? take_region(stream, event) : take_text(stream, event);
}

void api_answer_region(struct recording *recording, uint32_t index)
{
	if (index < FTR_MAX_SITES)
		segment_set_region_actions(&recording->segment, index,
					   actions_of_region(&recording->actions, index));
}
