#include "trace/reader.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"
#include "trace/annotation.h"

/* Beyond this total, readers release their columns after each batch, and decode them again. */
#define MAX_DECODED_BYTES (48 << 20)
/* A block with more extra bytes than these allow can only have been made to waste time. */
#define EXTRA_PER_BLOCK (ENCODED_EXTRA_BYTES + 2 * MAX_ANNOTATION_BYTES)
#define EXTRA_PER_EVENT 32
#define EXTRA_PER_BODY_BYTE 64

#define MAX_PLACEHOLDERS 1024

void reader_init(struct reader *reader, struct trace *trace, uint32_t thread, uint32_t max_depth)
{
	*reader = (struct reader){
		.trace = trace,
		.thread = &trace->events.items[thread],
		.max_depth = max_depth,
		.end_block = SIZE_MAX,
		.omits_from_depth = DEPTH_UNLIMITED,
	};
}

static void count_decoded_bytes(struct reader *reader)
{
	reader->trace->decoded_bytes -= reader->decoded_bytes;
	reader->decoded_bytes = reader->tokens.capacity + reader->deltas.capacity +
				reader->extra_bytes.capacity +
				reader->places.capacity * sizeof(*reader->places.items);
	reader->trace->decoded_bytes += reader->decoded_bytes;
}

static void release_columns(struct reader *reader)
{
	vector_deinit(&reader->tokens);
	vector_deinit(&reader->deltas);
	vector_deinit(&reader->extra_bytes);
	vector_deinit(&reader->places);
	count_decoded_bytes(reader);
}

void reader_deinit(struct reader *reader)
{
	release_columns(reader);
	vector_deinit(&reader->entries_due);
	vector_deinit(&reader->skippable);
}

void reader_skip_to(struct reader *reader, uint64_t time)
{
	const struct event_block *blocks = reader->thread->blocks.items;
	uint64_t surviving = UINT64_MAX;
	size_t count = 0;

	while (count < reader->thread->blocks.count &&
	       blocks[count].summary.last_time * reader->trace->time_unit < time)
		count++;
	assert(!reader->next_block);
	vector_grow(&reader->skippable, count);
	for (size_t i = count; i--;) {
		surviving = MIN(surviving, blocks[i].summary.closing_depth);
		reader->skippable.items[i] = blocks[i].summary.least_depth >= surviving;
		surviving = MIN(surviving, blocks[i].summary.least_depth);
	}
}

static bool take_column(struct trace *trace, struct cursor *body, byte_buffer *column, size_t limit)
{
	struct cursor frame = take_part(body, take_fixed(body, sizeof(uint32_t)));

	column->count = 0;
	if (!cursor_left(&frame))
		return !body->overrun;

	unsigned long long size = ZSTD_getFrameContentSize(frame.at, cursor_left(&frame));

	if (size > limit)
		return false;
	vector_reserve(column, size);
	column->count = size;
	return ZSTD_decompressDCtx(trace->decompressor, column->items, size, frame.at,
				   cursor_left(&frame)) == size;
}

/* Unpacks the deltas in place, from two in each byte to one. */
static void unpack_deltas(byte_buffer *deltas)
{
	size_t words = (deltas->count + 3) / 4;

	vector_grow(deltas, 8 * words);
	while (words--) {
		uint64_t word = 0;

		memcpy(&word, deltas->items + 4 * words, sizeof(uint32_t));
		word = (word | word << 16) & 0x0000ffff0000ffff;
		word = (word | word << 8) & 0x00ff00ff00ff00ff;
		word = (word | word << 4) & 0x0f0f0f0f0f0f0f0f;
		memcpy(deltas->items + 8 * words, &word, sizeof(word));
	}
}

static size_t count_deltas(const uint16_t *tokens, size_t count)
{
	size_t marked = 0, i = 0;

	for (uint64_t word; i + 4 <= count; i += 4) {
		memcpy(&word, tokens + i, sizeof(word));
		marked += (word >> 15 & 0x0001000100010001) * 0x0001000100010001 >> 48;
	}
	for (; i < count; i++)
		marked += tokens[i] / TOKEN_NO_DELTA;
	return count - marked;
}

/* Gives each token its delta, in place and so from the last, and takes the marks off the tokens. */
static void spread_deltas(uint16_t *tokens, size_t count, uint8_t *deltas, size_t stored)
{
#pragma GCC unroll 4
	for (size_t i = count; i--;) {
		const size_t token = tokens[i], has_delta = token / TOKEN_NO_DELTA - 1;

		stored += has_delta;
		deltas[i] = (uint8_t)(deltas[stored] & has_delta);
		tokens[i] = (uint16_t)(token % TOKEN_NO_DELTA);
	}
}

/* Leaves a byte for each event in the deltas. False if the columns do not fit each other. */
static bool lay_out(struct reader *reader, size_t events, bool is_sparse)
{
	uint16_t *tokens = (uint16_t *)reader->tokens.items;

	if (reader->tokens.count != 2 * events)
		return false;

	const size_t stored = is_sparse ? count_deltas(tokens, events) : events;

	if (reader->deltas.count != (stored + 1) / 2)
		return false;
	unpack_deltas(&reader->deltas);
	if (is_sparse) {
		vector_grow(&reader->deltas, events + 1);
		spread_deltas(tokens, events, reader->deltas.items, stored);
	}
	return true;
}

static bool load_columns(struct reader *reader, const struct event_block *block,
			 token_list *omitted_entries)
{
	struct trace *trace = reader->trace;
	size_t events = block->summary.events;

	if (!trace_read_body(trace, block->body_offset, block->body_size, block->body_checksum))
		return false;

	struct cursor body = cursor_over(trace->body.items, trace->body.count);
	size_t max_extra = EXTRA_PER_BLOCK + EXTRA_PER_EVENT * events +
			   EXTRA_PER_BODY_BYTE * trace->body.count;

	reader->opening = take_counted(&body);
	if (!take_column(trace, &body, &reader->tokens, 2 * events) ||
	    !take_column(trace, &body, &reader->deltas, (events + 1) / 2) ||
	    !take_column(trace, &body, &reader->extra_bytes, MIN(max_extra, BLOCK_MAX_EXTRA)) ||
	    !lay_out(reader, events, trace->version >= 2 && take_varint(&body) == LAYOUT_SPARSE)) {
		release_columns(reader);
		return false;
	}
	reader->event_count = events;
	if (reader->omits) {
		vector_reserve(&reader->places, events + 1);
		reader->event_count = omit_untimed(
			trace->token_classes, (uint16_t *)reader->tokens.items,
			reader->deltas.items, events, reader->places.items, omitted_entries);
	}
	reader->extra = cursor_over(reader->extra_bytes.items, reader->extra_bytes.count);
	count_decoded_bytes(reader);
	return true;
}

static uint32_t known_site(struct reader *reader, uint64_t site)
{
	size_t placeholder = reader->trace->sites.count - 1;

	if (site && site < placeholder)
		return (uint32_t)site;
	trace_note_damage(reader->trace, reader->block->body_offset);
	return (uint32_t)placeholder;
}

static void end_open_calls(struct reader *reader)
{
	reader->exits_due = MIN(reader->depth, reader->max_depth);
	reader->depth = reader->unseen_depth = 0;
}

static void limit_depth(struct reader *reader)
{
	if (reader->depth > DEPTH_PLAUSIBLE && reader->max_depth == DEPTH_UNLIMITED) {
		reader->max_depth = reader->depth;
		trace_note_too_deep(reader->trace, DEPTH_PLAUSIBLE);
	}
}

static void resume_after_gap(struct reader *reader, struct cursor opening)
{
	trace_note_damage(reader->trace, reader->block->body_offset);
	end_open_calls(reader);
	reader->unseen_depth = take_varint(&opening);
	for (; cursor_left(&opening); reader->depth++) {
		uint32_t site = known_site(reader, take_varint(&opening));

		limit_depth(reader);
		if (reader->depth < reader->max_depth)
			vector_push(&reader->entries_due, site);
	}
	for (size_t low = 0, high = reader->entries_due.count; low + 1 < high; low++, high--) {
		uint32_t *sites = reader->entries_due.items, outer = sites[low];

		sites[low] = sites[high - 1];
		sites[high - 1] = outer;
	}
}

static bool is_skippable(const struct reader *reader, const struct event_summary *summary)
{
	return reader->next_block <= reader->skippable.count &&
	       reader->skippable.items[reader->next_block - 1] &&
	       reader->max_depth == DEPTH_UNLIMITED && summary->closing_depth <= DEPTH_PLAUSIBLE &&
	       summary->closing_depth <= reader->depth + MAX_PLACEHOLDERS;
}

/* Returns true if events are due. */
static bool skip_block(struct reader *reader, const struct event_summary *summary)
{
	if (summary->least_depth < reader->max_depth) {
		reader->exits_due = reader->depth - MIN(reader->depth, summary->closing_depth);
		for (uint64_t depth = reader->depth; depth < summary->closing_depth; depth++)
			vector_push(&reader->entries_due, (uint32_t)reader->trace->sites.count - 1);
	}
	reader->depth = summary->closing_depth;
	reader->time = summary->last_time;
	reader->next_sequence++;
	return reader->exits_due || reader->entries_due.count;
}

/* Omission must not move the place at which too great a depth is found. */
static bool may_omit(const struct reader *reader, const struct event_summary *summary)
{
	return reader->trace->token_classes && reader->omits_from_depth != DEPTH_UNLIMITED &&
	       summary->least_depth >= reader->omits_from_depth &&
	       reader->max_depth == DEPTH_UNLIMITED && !reader->unseen_depth &&
	       reader->depth + summary->events <= DEPTH_PLAUSIBLE;
}

static bool open_next_block(struct reader *reader)
{
	while (reader->next_block < MIN(reader->thread->blocks.count, reader->end_block)) {
		const struct event_block *block =
			&reader->thread->blocks.items[reader->next_block++];
		const struct event_summary *summary = &block->summary;
		bool follows = summary->sequence == reader->next_sequence &&
			       summary->opening_depth == reader->depth + reader->unseen_depth;
		bool in_order = summary->first_time >= reader->time;

		reader->omits = follows && may_omit(reader, summary);
		if (in_order && follows && !reader->unseen_depth &&
		    (summary->least_depth >= reader->max_depth || is_skippable(reader, summary))) {
			if (skip_block(reader, summary))
				return true;
		} else if (in_order && load_columns(reader, block, reader->omitted_entries)) {
			reader->block = block;
			reader->next_event = reader->extra_taken = 0;
			reader->next_sequence = summary->sequence + 1;
			if (!follows)
				resume_after_gap(reader, reader->opening);
			return true;
		} else {
			trace_note_damage(reader->trace, block->body_offset);
		}
	}
	return false;
}

bool reader_is_after(const struct reader *reader, size_t blocks)
{
	const struct event_summary *last = &reader->thread->blocks.items[blocks - 1].summary;

	return reader->next_block == blocks && !reader->block && !reader->exits_due &&
	       !reader->entries_due.count && reader->next_sequence == last->sequence + 1 &&
	       reader->time == last->last_time && reader->depth == last->closing_depth &&
	       !reader->unseen_depth && reader->max_depth == DEPTH_UNLIMITED;
}

void reader_jump_after(struct reader *reader, size_t blocks)
{
	const struct event_summary *last = &reader->thread->blocks.items[blocks - 1].summary;

	assert(!reader->block && !reader->exits_due && !reader->entries_due.count);
	reader->next_block = blocks;
	reader->next_sequence = last->sequence + 1;
	reader->time = last->last_time;
	reader->depth = last->closing_depth;
}

bool reader_take_opening(struct reader *reader, site_list *sites)
{
	if (!open_next_block(reader) || !reader->block || take_varint(&reader->opening))
		return false;
	for (sites->count = 0; sites->count < reader->depth;)
		vector_push(sites, known_site(reader, take_varint(&reader->opening)));
	return !reader->opening.overrun;
}

/* Returns false if the event is not wanted, or this version does not know the token. */
static bool decode_token(struct reader *reader, uint16_t token, struct event *event,
			 struct cursor *items)
{
	if (token >= TOKEN_EXIT) {
		event->site = token == TOKEN_EXIT ? 0 : known_site(reader, token - TOKEN_EXIT);
		return true;
	}
	if (token == TOKEN_GENERAL) {
		event->flags = take_varint(&reader->extra) & EVENT_CALL_FLAGS & ~EVENT_CLIPPED;

		uint64_t site = take_varint(&reader->extra);

		event->site = site ? known_site(reader, site) : 0;
		/*
		 * Code that counts calls subtracts one for each such flag, so an exit must not have
		 * it.
		 */
		if (!site)
			event->flags &= ~EVENT_RESUMED;
		if (event->flags & EVENT_ANNOTATED)
			*items = take_counted(&reader->extra);
		return true;
	}

	uint64_t kind = take_varint(&reader->extra);
	struct cursor payload = take_counted(&reader->extra);

	if (kind == NOTE_MARK) {
		event->flags = EVENT_MARK_FLAGS;
		*items = take_part(&payload, MIN(cursor_left(&payload), MAX_ANNOTATION_BYTES));
		return token == TOKEN_NOTE && reader->with_marks;
	}
	*event = event_pause(kind == NOTE_PAUSE ? PAUSE_FOR_RECORDER : PAUSE_IN_TRACER, event->time,
			     take_fixed(&payload, sizeof(event->paused)));
	return token == TOKEN_NOTE &&
	       (kind == NOTE_PAUSE || (kind == NOTE_TRACER_WORK && reader->with_tracer_work));
}

/* Decodes up to end for as long as events need no extra bytes. Returns the end of its output. */
__attribute__((always_inline)) static inline struct event *decode_usual(
	struct reader *reader, size_t end, struct event *event, uint64_t max_depth, bool omits)
{
	const uint16_t *tokens = (const uint16_t *)reader->tokens.items;
	const uint8_t *deltas = reader->deltas.items;
	const uint16_t *places = reader->places.items;
	const uint64_t unit = reader->trace->time_unit, sites = reader->trace->sites.count - 1;
	uint64_t time = reader->time, depth = reader->depth;
	size_t i = reader->next_event;

	/* Entries and exits alternate unpredictably, so no branch tells them apart. */
	for (; i < end; i++) {
		uint64_t site = (uint64_t)tokens[i] - TOKEN_EXIT, leaving = site == 0;

		if (unlikely(deltas[i] == DELTA_ESCAPE || site >= sites || !depth))
			break;
		time += deltas[i];
		event->time = time * unit;
		event->plain_site = site;
		if (omits)
			event->plain_site |= (uint64_t)omitted_after(places, i)
					     << (32 + EVENT_OMITTED_SHIFT);
		event += max_depth == DEPTH_UNLIMITED || depth - leaving < max_depth;
		depth += 1 - 2 * leaving;
	}
	reader->time = time;
	reader->depth = depth;
	reader->next_event = i;
	return event;
}

/* Returns false if the event is too deep, or ends a call whose entry was lost. */
static bool follow_depth(struct reader *reader, const struct event *event)
{
	if (event->flags & EVENT_PAUSE)
		return reader->depth < reader->max_depth;
	if (event->site)
		return reader->depth++ < reader->max_depth;
	if (reader->depth)
		return --reader->depth < reader->max_depth;
	reader->unseen_depth -= reader->unseen_depth != 0;
	return false;
}

/* Decodes any one event. Returns false if the event is not to be given out. */
static bool decode_one(struct reader *reader, struct event *event)
{
	uint16_t token = ((const uint16_t *)reader->tokens.items)[reader->next_event];
	uint64_t delta = reader->deltas.items[reader->next_event++];
	uint64_t excess = delta == DELTA_ESCAPE ? take_varint(&reader->extra) : 0;
	uint64_t last_time = MAX(reader->block->summary.last_time, reader->time);
	struct cursor items = { 0 };

	reader->time = MIN(reader->time + delta + MIN(excess, last_time), last_time);
	*event = (struct event){ .time = reader->time * reader->trace->time_unit };
	if (!decode_token(reader, token, event, &items) || !follow_depth(reader, event))
		return false;
	if (reader->omits)
		event->flags |=
			(uint32_t)omitted_after(reader->places.items, reader->next_event - 1)
			<< EVENT_OMITTED_SHIFT;
	if (!reader->annotations)
		event->flags &= ~EVENT_ANNOTATED;
	else if (event->flags & EVENT_ANNOTATED)
		put_counted(reader->annotations, items.at, cursor_left(&items));
	return true;
}

static bool reload_columns(struct reader *reader)
{
	if (!load_columns(reader, reader->block, NULL))
		return false;
	take_part(&reader->extra, reader->extra_taken);
	return true;
}

static void end_batch(struct reader *reader)
{
	const struct event_summary *summary = &reader->block->summary;
	bool ended = reader->next_event == reader->event_count;

	if (reader->extra.overrun ||
	    (ended && (reader->time != summary->last_time ||
		       reader->depth + reader->unseen_depth != summary->closing_depth)))
		trace_note_damage(reader->trace, reader->block->body_offset);
	if (ended)
		reader->block = NULL;
	if (reader->trace->decoded_bytes > MAX_DECODED_BYTES) {
		reader->extra_taken = reader->extra_bytes.count - cursor_left(&reader->extra);
		release_columns(reader);
	}
}

static size_t decode(struct reader *reader, struct event *events)
{
	const struct event_summary *summary = &reader->block->summary;
	const size_t end = MIN(reader->next_event + EVENT_BATCH, reader->event_count);
	struct event *event = events;

	if (!reader->next_event)
		reader->time = summary->first_time;
	if (!reader->decoded_bytes && !reload_columns(reader)) {
		reader->block = NULL;
		return 0;
	}
	limit_depth(reader);
	while (reader->next_event < end) {
		/* With the constants, the compiler makes copies of the loop that test less. */
		event = reader->omits ? decode_usual(reader, end, event, DEPTH_UNLIMITED, true) :
			reader->max_depth == DEPTH_UNLIMITED ?
					decode_usual(reader, end, event, DEPTH_UNLIMITED, false) :
					decode_usual(reader, end, event, reader->max_depth, false);
		if (reader->next_event < end)
			event += decode_one(reader, event);
	}
	end_batch(reader);
	return (size_t)(event - events);
}

static size_t give_due_events(struct reader *reader, struct event *events)
{
	uint64_t unit = reader->trace->time_unit;
	size_t count = 0;

	for (; count < EVENT_BATCH && reader->exits_due; reader->exits_due--)
		events[count++] = (struct event){ .time = reader->time * unit,
						  .flags = EVENT_INFERRED | EVENT_UNFINISHED };
	while (count < EVENT_BATCH && reader->entries_due.count)
		events[count++] = (struct event){
			.time = (reader->block ? reader->block->summary.first_time : reader->time) *
				unit,
			.site = reader->entries_due.items[--reader->entries_due.count],
			.flags = EVENT_RESUMED,
		};
	return count;
}

size_t reader_next(struct reader *reader, struct event events[EVENT_BATCH])
{
	if (reader->annotations)
		reader->annotations->count = 0;
	for (;;) {
		size_t count = give_due_events(reader, events);

		if (!count && reader->block)
			count = decode(reader, events);
		else if (!count && !open_next_block(reader)) {
			if (!reader->depth || reader->end_block < reader->thread->blocks.count)
				return 0;
			end_open_calls(reader);
		}
		if (count)
			return count;
	}
}
