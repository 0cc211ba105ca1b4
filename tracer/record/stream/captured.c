#include "record/stream/captured.h"

#include "base/error.h"
#include "base/workers.h"

#define BATCH_EVENTS 256
#define PREFETCH_SLOTS 64
#define NO_PAYLOAD UINT32_MAX

struct captured {
	struct value_decoder *decoder;
	const struct capture_list *list; /* that gave the bytes */
	const uint8_t *bytes;
};

static const char *name_function(void *argument, ftr_address address)
{
	workers_exclude();
	return symbolizer_function_at(((struct actions *)argument)->symbolizer, address);
}

/* A file that no values have been planned for gets its planner here. */
static const char *name_variable(void *argument, ftr_address address, uint64_t *offset)
{
	struct actions *actions = argument;

	workers_exclude();

	struct object_file *file = symbolizer_module_at(actions->symbolizer, address);

	if (!file->binary)
		return NULL;
	return value_planner_variable(actions_planner(actions, file), ftr_address_offset(address),
				      offset);
}

#define NAMER(decoder) (&(struct address_namer){ name_function, name_variable, (decoder)->actions })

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
	const struct site_values *values = values_of(captured->decoder->actions, site);
	const struct capture_list *list = !values ? NULL :
					  at_exit ? &values->plan->exit :
						    &values->plan->entry;

	if (!list || !list->count)
		return;

	bool known = are_alike(list, captured->list) && !(at_exit && values->result_is_unknown);

	values_format(values->plan, at_exit, known ? captured->bytes : NULL,
		      NAMER(captured->decoder), items);
}

/* Events with their captured bytes, copied so that the program cannot change them meanwhile. */
struct batch {
	struct ftr_event events[BATCH_EVENTS + 1];
	uint32_t payloads[BATCH_EVENTS]; /* offsets in the payload; NO_PAYLOAD for none */
	size_t count;
};

static bool has_slots(struct value_decoder *decoder, uint32_t tag, uint32_t slots)
{
	const struct site_values *values = values_of(decoder->actions, tag / 2);

	if (unlikely(!values) && site_table_find(decoder->repair->context.table, tag))
		values = values_of(decoder->actions, tag / 2);
	return values && values->slots[tag % 2] == slots;
}

/* Returns how many slots it has used. */
static uint32_t gather(struct value_decoder *decoder, struct chunk_cursor at, uint32_t end,
		       struct batch *batch)
{
	const struct ftr_event *chunk = at.events;
	uint32_t slot = at.slot, used = 0;
	size_t count = 0;

	vector_grow(&decoder->payload, (size_t)FTR_LARGE_EVENTS * FTR_PAYLOAD_PER_SLOT);

	uint8_t *payload = decoder->payload.items;

	for (; count < BATCH_EVENTS && slot < end; count++) {
		uint32_t tag = __atomic_load_n(&chunk[slot].tag, __ATOMIC_ACQUIRE);
		uint32_t slots = tag > FTR_TAG_VALUES ? tag - FTR_TAG_VALUES : 0;

		/* The chunk was written by another core. */
		__builtin_prefetch(&chunk[slot + PREFETCH_SLOTS]);
		if (slots >= at.capacity - slot)
			break;
		batch->events[count] = chunk[slot + slots];
		tag = slots ? batch->events[count].tag : tag;
		if (!tag || tag >= 2 * FTR_MAX_SITES)
			break;
		batch->events[count].tag = tag;
		batch->payloads[count] =
			slots && has_slots(decoder, tag, slots) ? used : NO_PAYLOAD;
		for (; slots; slots--, slot++, used += FTR_PAYLOAD_PER_SLOT) {
			memcpy(payload + used, &chunk[slot].time, sizeof(chunk->time));
			memcpy(payload + used + sizeof(chunk->time), &chunk[slot].position,
			       sizeof(chunk->position));
		}
		slot++;
	}
	batch->count = count;
	return slot - at.slot;
}

static struct captured captured_of(struct value_decoder *decoder, const struct batch *batch,
				   size_t index)
{
	uint32_t tag = batch->events[index].tag;
	const struct value_plan *plan = decoder->actions->sites.items[tag / 2].plan;

	return (struct captured){ decoder, tag % 2 ? &plan->exit : &plan->entry,
				  decoder->payload.items + batch->payloads[index] };
}

static void put_values(struct value_decoder *decoder, uint32_t tag, const uint8_t *payload)
{
	const struct site_values *values = &decoder->actions->sites.items[tag / 2];
	byte_buffer *annotations = &decoder->repair->context.batch.annotations;
	bool at_exit = tag % 2, known = !(at_exit && values->result_is_unknown);
	size_t start = begin_counted(annotations);

	values_format(values->plan, at_exit, known ? payload : NULL, NAMER(decoder), annotations);
	end_counted(annotations, start);
}

/* The capture, or NULL. A byte from memory fits in one slot too, but after its address. */
static const struct ftr_capture *lone_word(const struct site_values *values, bool at_exit)
{
	const struct ftr_capture *first =
		(at_exit ? &values->plan->exit : &values->plan->entry)->items;

	return values->slots[at_exit] == 1 && !first->steps ? first : NULL;
}

/* Descriptors, flags, sizes and results come again and again, so a lone word's text is cached. */
static inline void put_word(struct value_decoder *decoder, uint32_t tag, const uint8_t *payload,
			    bool has_page)
{
	byte_buffer *annotations = &decoder->repair->context.batch.annotations;
	size_t start = annotations->count;
	ftr_file_page page = 0;
	uint64_t word;

	memcpy(&word, payload, sizeof(word));
	if (has_page)
		memcpy(&page, payload + sizeof(word), sizeof(page));

	struct known_word *known =
		&decoder->known_words[(word + ((uint64_t)tag << 32)) * 0x9e3779b97f4a7c15 >>
				      (64 - KNOWN_WORD_BITS)];

	if (known->word == word && known->tag == tag && known->page == page) {
		vector_reserve(annotations, sizeof(known->annotations));
		memcpy(annotations->items + start, known->annotations, sizeof(known->annotations));
		annotations->count = start + 1 + *known->annotations;
		return;
	}
	put_values(decoder, tag, payload);
	if (annotations->count - start <= sizeof(known->annotations)) {
		*known = (struct known_word){ .word = word, .tag = tag, .page = page };
		memcpy(known->annotations, annotations->items + start, annotations->count - start);
	}
}

/* Annotates events that went through stack repair one for one, and are the last in its batch. */
static void annotate_run(struct value_decoder *decoder, const struct batch *batch, size_t first,
			 size_t end)
{
	struct shadow_context *context = &decoder->repair->context;
	struct event *output = context->batch.events + context->batch.count - (end - first);

	for (size_t i = first; i < end; i++, output++) {
		uint32_t tag = batch->events[i].tag;

		if (batch->payloads[i] == NO_PAYLOAD)
			continue;

		const struct ftr_capture *word =
			lone_word(&decoder->actions->sites.items[tag / 2], tag % 2);

		if (word)
			put_word(decoder, tag, decoder->payload.items + batch->payloads[i],
				 word->flags & FTR_CAPTURE_DATA);
		else
			put_values(decoder, tag, decoder->payload.items + batch->payloads[i]);
		output->flags = EVENT_ANNOTATED;
	}
}

uint32_t take_captured(struct value_decoder *decoder, struct shadow *shadow, struct chunk_cursor at,
		       uint32_t end)
{
	struct batch batch;
	uint32_t slots = gather(decoder, at, end, &batch);

	batch.events[batch.count].tag = 0;
	for (size_t i = 0; i < batch.count;) {
		size_t taken = repair_feed_expected(decoder->repair, shadow, batch.events + i,
						    batch.count - i);

		annotate_run(decoder, &batch, i, i + taken);
		i += taken;
		if (taken)
			continue;

		bool has_payload = batch.payloads[i] != NO_PAYLOAD;
		struct captured captured =
			has_payload ? captured_of(decoder, &batch, i) : (struct captured){ 0 };

		repair_feed_annotated(decoder->repair, shadow, &batch.events[i++],
				      has_payload ? annotate : NULL, &captured);
	}
	return slots;
}
