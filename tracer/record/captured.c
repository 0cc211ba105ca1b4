#include "record/captured.h"

struct captured {
	struct recording *recording;
	const struct capture_list *list; /* that gave the bytes */
	const uint8_t *bytes;
};

static const char *name_code(void *argument, ftr_address address)
{
	return catalog_function_at(argument, address);
}

static const struct site_values *values_of(const struct actions *actions, uint32_t site)
{
	return site < actions->sites.count && actions->sites.items[site].plan ?
		       &actions->sites.items[site] :
		       NULL;
}

static bool are_alike(const struct capture_list *a, const struct capture_list *b)
{
	return a == b ||
	       (a->count == b->count && !memcmp(a->items, b->items, a->count * sizeof(*a->items)));
}

/* One return ends a chain of tail calls, and gives each its result if they want the same bytes. */
static void annotate(void *argument, uint32_t site, bool at_exit, byte_buffer *items)
{
	const struct captured *captured = argument;
	const struct site_values *values = values_of(&captured->recording->actions, site);
	const struct capture_list *list = !values ? NULL :
					  at_exit ? &values->plan->exit :
						    &values->plan->entry;

	if (!list || !list->count)
		return;

	bool known = are_alike(list, captured->list) && !(at_exit && values->result_is_unknown);

	values_format(values->plan, at_exit, known ? captured->bytes : NULL,
		      &(struct code_namer){ name_code, &captured->recording->catalog }, items);
}

static size_t slots_for(const struct capture_list *list)
{
	size_t size = 0;

	for (size_t i = 0; i < list->count; i++)
		size += ftr_capture_size(&list->items[i]);
	return ftr_payload_slots(size);
}

uint32_t take_captured(struct stream *stream, uint32_t tag)
{
	struct recording *recording = stream->recording;
	const struct ftr_event *slots =
		ftr_chunk_events(recording->segment.shared, stream->chunk) + stream->slot;
	uint32_t count = tag - FTR_TAG_VALUES;

	if (!count || count >= ftr_chunk_capacity(stream->chunk) - stream->slot)
		return 0;

	/* A copy, so that the program cannot change it between the checks and the use. */
	const struct ftr_event event[2] = { slots[count] };
	bool at_exit = event->tag % 2;

	if (!repair_knows(&recording->repair, event->tag))
		return 0;

	const struct site_values *values = values_of(&recording->actions, event->tag / 2);
	struct captured captured = { .recording = recording };

	if (values)
		captured.list = at_exit ? &values->plan->exit : &values->plan->entry;
	if (!values || slots_for(captured.list) != count) {
		repair_feed(&recording->repair, &stream->shadow, event, 1);
		return count + 1;
	}
	recording->payload.count = 0;
	vector_reserve(&recording->payload, (size_t)count * FTR_PAYLOAD_PER_SLOT);
	for (uint8_t *to = recording->payload.items;
	     to < recording->payload.items + (size_t)count * FTR_PAYLOAD_PER_SLOT;
	     to += FTR_PAYLOAD_PER_SLOT, slots++) {
		memcpy(to, &slots->time, sizeof(slots->time));
		memcpy(to + sizeof(slots->time), &slots->position, sizeof(slots->position));
	}
	captured.bytes = recording->payload.items;
	repair_feed_annotated(&recording->repair, &stream->shadow, event, annotate, &captured);
	return count + 1;
}
