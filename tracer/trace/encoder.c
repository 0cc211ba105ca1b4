#include "trace/encoder.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"

#define LAST_TOKEN_SITE (UINT16_MAX - TOKEN_EXIT)
/* A copy of a fixed size needs no call. */
#define SHORT_COPY 16
/* Apart from annotations: a delta, flags and a site. */
#define MAX_EXTRA_PER_EVENT (3 * VARINT_MAX_SIZE)

_Static_assert(ENCODER_BLOCK_EVENTS + EVENT_BATCH <= BLOCK_MAX_EVENTS, "readers accept our blocks");

void encoder_init(struct encoder *encoder, struct trace_writer *writer, uint32_t thread)
{
	*encoder = (struct encoder){ .writer = writer, .summary.thread = thread };
}

void encoder_deinit(struct encoder *encoder)
{
	event_columns_deinit(&encoder->columns);
	vector_deinit(&encoder->stack);
	vector_deinit(&encoder->breaks);
}

static void begin_block(struct encoder *encoder, uint64_t time)
{
	struct event_summary *summary = &encoder->summary;
	size_t depth = encoder->stack.count;
	size_t first = depth <= BLOCK_WHOLE_STACK ? 0 : encoder->unchanged;

	summary->calls = 0;
	summary->first_time = summary->last_time = time >> TRACE_TIME_SHIFT;
	summary->opening_depth = summary->least_depth = depth;
	put_varint(&encoder->columns.opening, first);
	for (size_t i = first; i < depth; i++)
		put_varint(&encoder->columns.opening, encoder->stack.items[i]);
}

/* Two to a byte, the earlier in the low half. */
static void pack_deltas(byte_buffer *deltas)
{
	const uint8_t padding[8] = { 0 };
	size_t count = deltas->count;

	put_bytes(deltas, padding, sizeof(padding));
	for (size_t i = 0; i < count; i += 8) {
		uint64_t word;

		memcpy(&word, deltas->items + i, sizeof(word));
		word = (word | word >> 4) & 0x00ff00ff00ff00ff;
		word = (word | word >> 8) & 0x0000ffff0000ffff;
		word |= word >> 16;
		memcpy(deltas->items + i / 2, &word, sizeof(uint32_t));
	}
	deltas->count = (count + 1) / 2;
}

static void write_block(struct encoder *encoder)
{
	struct event_columns *columns = &encoder->columns;

	encoder->summary.events = columns->tokens.count;
	encoder->summary.closing_depth = encoder->stack.count;
	pack_deltas(&columns->deltas);
	trace_writer_put_events(encoder->writer, &encoder->summary, columns);
	encoder->summary.sequence++;
	encoder->annotation_bytes = 0;
	encoder->unchanged = encoder->summary.least_depth;
	columns->opening.count = columns->tokens.count = 0;
	columns->deltas.count = columns->extra.count = 0;
}

static inline uint8_t *write_varint(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (uint8_t)(value | 0x80);
	*to = (uint8_t)value;
	return to + 1;
}

/* Returns the end of the extra bytes. */
static inline uint8_t *write_unusual(uint8_t *to, const struct event *event,
				     struct cursor *annotations)
{
	if (unlikely(event->flags & EVENT_MARK)) {
		*to++ = NOTE_MARK;
	} else if (event->flags & EVENT_PAUSE) {
		*to++ = event_pause_kind(event) == PAUSE_IN_TRACER ? NOTE_TRACER_WORK : NOTE_PAUSE;
		*to++ = sizeof(event->paused);
		return mempcpy(to, &event->paused, sizeof(event->paused));
	} else {
		to = write_varint(write_varint(to, event->flags), event->site);
	}
	if (!(event->flags & EVENT_ANNOTATED))
		return to;

	const uint8_t *start = annotations->at;
	bool is_short = cursor_left(annotations) >= SHORT_COPY && *start < SHORT_COPY;

	if (likely(is_short)) {
		memcpy(to, start, SHORT_COPY);
		annotations->at += 1 + *start;
	} else {
		take_counted(annotations);
		memcpy(to, start, (size_t)(annotations->at - start));
	}
	return to + (annotations->at - start);
}

/* The encoder's state within a batch, where it can stay in registers. */
struct progress {
	uint64_t time;
	size_t depth, least_depth;
};

/* Entries and exits alternate unpredictably, so no branch tells them apart. */
static inline void follow_depth(struct progress *progress, uint64_t site)
{
	progress->depth += site ? 1 : -1;
	progress->least_depth = MIN(progress->least_depth, progress->depth);
}

/* Takes events for as long as they need no extra bytes, and returns how many. */
__attribute__((noinline)) static size_t add_usual(struct progress *state,
						  const struct event *events, size_t count,
						  uint16_t *tokens, uint8_t *deltas)
{
	struct progress progress = *state;
	size_t i = 0;

	for (; i < count; i++) {
		uint64_t time = events[i].time >> TRACE_TIME_SHIFT, site = events[i].plain_site;
		uint64_t delta = time - progress.time;

		if (unlikely(delta >= DELTA_ESCAPE || site > LAST_TOKEN_SITE))
			break;
		deltas[i] = (uint8_t)delta;
		tokens[i] = (uint16_t)(site + TOKEN_EXIT);
		progress.time = time;
		follow_depth(&progress, site);
	}
	*state = progress;
	return i;
}

/* Finds the entries that are still open, from the end of the batch back. */
static void update_stack(struct encoder *encoder, const struct event *end,
			 const struct progress *progress)
{
	size_t unmatched_exits = 0;

	vector_grow(&encoder->stack, progress->depth);
	encoder->stack.count = progress->depth;
	for (size_t depth = progress->depth; depth > progress->least_depth;) {
		if (unlikely((--end)->flags & EVENT_PAUSE))
			continue;
		unmatched_exits += end->site ? -1 : 1;
		if (unlikely(unmatched_exits == SIZE_MAX)) {
			encoder->stack.items[--depth] = end->site;
			unmatched_exits = 0;
		}
	}
}

/* Stops early if annotations fill the block. Returns how many it took. */
static size_t add_to_block(struct encoder *encoder, const struct event *events, size_t count,
			   struct cursor *annotations)
{
	struct event_columns *columns = &encoder->columns;
	struct event_summary *summary = &encoder->summary;

	if (!columns->tokens.count)
		begin_block(encoder, events[0].time);
	vector_reserve(&columns->tokens, count);
	vector_reserve(&columns->deltas, count);

	uint16_t *tokens = columns->tokens.items + columns->tokens.count;
	uint8_t *deltas = columns->deltas.items + columns->deltas.count;
	struct progress progress = { summary->last_time, encoder->stack.count,
				     encoder->stack.count };
	size_t notes = 0, resumed = 0;

	vector_reserve(&columns->extra,
		       count * (size_t)MAX_EXTRA_PER_EVENT + cursor_left(annotations) + SHORT_COPY);

	uint8_t *extra = columns->extra.items + columns->extra.count;
	struct cursor rest = *annotations;
	const size_t space = ENCODED_EXTRA_BYTES - encoder->annotation_bytes;

	for (size_t i = 0; i < count; i++) {
		if (!events[i].flags && (i += add_usual(&progress, events + i, count - i,
							tokens + i, deltas + i)) == count)
			break;

		const struct event event = events[i];
		uint64_t delta = (event.time >> TRACE_TIME_SHIFT) - progress.time;

		progress.time += delta;
		deltas[i] = (uint8_t)MIN(delta, DELTA_ESCAPE);
		if (delta >= DELTA_ESCAPE)
			extra = write_varint(extra, delta - DELTA_ESCAPE);
		tokens[i] = event.plain_site <= LAST_TOKEN_SITE ?
				    (uint16_t)(event.site + TOKEN_EXIT) :
			    event.flags & EVENT_PAUSE ? TOKEN_NOTE :
							TOKEN_GENERAL;
		if (event.plain_site > LAST_TOKEN_SITE)
			extra = write_unusual(extra, &event, &rest);
		if (event.flags & EVENT_PAUSE)
			notes++;
		else
			follow_depth(&progress, event.site);
		resumed += !!(event.flags & EVENT_RESUMED);
		if (cursor_left(annotations) - cursor_left(&rest) >= space)
			count = i + 1;
	}
	columns->extra.count = (size_t)(extra - columns->extra.items);
	encoder->annotation_bytes += cursor_left(annotations) - cursor_left(&rest);
	*annotations = rest;
	summary->calls += (count - notes + progress.depth - encoder->stack.count) / 2 - resumed;
	summary->least_depth = MIN(summary->least_depth, progress.least_depth);
	summary->last_time = progress.time;
	update_stack(encoder, events + count, &progress);
	columns->tokens.count += count;
	columns->deltas.count += count;
	return count;
}

void encoder_break_after(struct encoder *encoder, uint64_t time)
{
	vector_reserve(&encoder->breaks, 1);

	size_t at = encoder->breaks.count++;

	for (; at && encoder->breaks.items[at - 1] > time; at--)
		encoder->breaks.items[at] = encoder->breaks.items[at - 1];
	encoder->breaks.items[at] = time;
}

/* Ends the block at any break before the first event, and counts the events up to the next. */
static size_t obey_breaks(struct encoder *encoder, const struct event *events, size_t count)
{
	uint64_t *breaks = encoder->breaks.items;

	while (encoder->breaks.count && events->time > *breaks) {
		memmove(breaks, breaks + 1, --encoder->breaks.count * sizeof(*breaks));
		if (encoder->columns.tokens.count)
			write_block(encoder);
	}
	while (encoder->breaks.count && events[count - 1].time > *breaks)
		count--;
	return count;
}

void encoder_add(struct encoder *encoder, const struct event *events, size_t count,
		 struct cursor *annotations, size_t block_events)
{
	assert(count <= EVENT_BATCH);
	for (size_t taken = 0; taken < count;) {
		size_t next = obey_breaks(encoder, events + taken, count - taken);

		taken += add_to_block(encoder, events + taken, next, annotations);
		if (encoder->columns.tokens.count >= MIN(block_events, ENCODER_BLOCK_EVENTS) ||
		    encoder->annotation_bytes >= ENCODED_EXTRA_BYTES)
			write_block(encoder);
	}
}

void encoder_flush(struct encoder *encoder)
{
	if (encoder->columns.tokens.count)
		write_block(encoder);
	event_columns_deinit(&encoder->columns);
}
