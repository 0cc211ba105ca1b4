#include "trace/encoder.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"

#define LAST_TOKEN_SITE (UINT16_MAX - TOKEN_EXIT)
/* A copy of a fixed size needs no call. */
#define SHORT_COPY 16
/* Apart from annotations: a delta, flags and a site. */
#define MAX_EXTRA_PER_EVENT (3 * VARINT_MAX_SIZE)

_Static_assert(ENCODER_BLOCK_EVENTS <= BLOCK_MAX_EVENTS, "readers accept our blocks");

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

	encoder->other_events = 0;
	summary->first_time = summary->last_time = time >> TRACE_TIME_SHIFT;
	summary->opening_depth = summary->least_depth = depth;
	put_varint(&encoder->columns.opening, first);
	for (size_t i = first; i < depth; i++)
		put_varint(&encoder->columns.opening, encoder->stack.items[i]);
}

static void write_block(struct encoder *encoder)
{
	struct event_columns *columns = &encoder->columns;

	encoder->summary.events = columns->tokens.count;
	encoder->summary.closing_depth = encoder->stack.count;
	encoder->summary.calls = (encoder->summary.events + encoder->summary.closing_depth -
				  encoder->summary.opening_depth - encoder->other_events) /
				 2;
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

/* What an event does to the depth, plus one. */
enum {
	STEP_OUT,
	STEP_NONE,
	STEP_IN,
};

#define EACH_BYTE 0x0101010101010101U
#define WORD sizeof(uint64_t)

/* A batch's part of each column, and a step for each event after a word of padding. */
struct rows {
	uint16_t *tokens;
	uint8_t *deltas;
	uint8_t padded_steps[WORD + EVENT_BATCH];
};

/*
 * Takes events from the first for as long as they need no extra bytes, and returns the next.
 * Entries and exits alternate unpredictably, so no branch tells them apart.
 */
__attribute__((noinline)) static size_t add_usual(struct rows *rows, const struct event *events,
						  size_t first, size_t count)
{
	uint16_t *tokens = rows->tokens;
	uint8_t *deltas = rows->deltas, *steps = rows->padded_steps + WORD;
	uint64_t last = events[first - 1].time >> TRACE_TIME_SHIFT;
	size_t i = first;

#pragma GCC unroll 4
	for (; i < count; i++) {
		const uint64_t time = events[i].time >> TRACE_TIME_SHIFT,
			       site = events[i].plain_site;

		if (unlikely(time - last >= DELTA_ESCAPE || site > LAST_TOKEN_SITE))
			break;
		deltas[i] = (uint8_t)(time - last);
		tokens[i] = (uint16_t)(site + TOKEN_EXIT);
		steps[i] = (uint8_t)((site != 0) * STEP_IN);
		last = time;
	}
	return i;
}

/* Stops early if annotations fill the block. Returns how many it took. */
static size_t fill_rows(struct encoder *encoder, struct rows *rows, const struct event *events,
			size_t count, struct cursor *annotations)
{
	byte_buffer *column = &encoder->columns.extra;
	const size_t space = ENCODED_EXTRA_BYTES - encoder->annotation_bytes;
	struct cursor rest = *annotations;

	vector_reserve(column,
		       count * (size_t)MAX_EXTRA_PER_EVENT + cursor_left(&rest) + SHORT_COPY);
	memset(rows->padded_steps, STEP_NONE, WORD);

	uint8_t *extra = column->items + column->count;

	for (size_t i = 0; i < count; i++) {
		if (i && !events[i].flags && (i = add_usual(rows, events, i, count)) == count)
			break;

		const struct event event = events[i];
		const uint64_t delta =
			(event.time >> TRACE_TIME_SHIFT) -
			(i ? events[i - 1].time >> TRACE_TIME_SHIFT : encoder->summary.last_time);
		const bool is_pause = event.flags & EVENT_PAUSE;

		rows->deltas[i] = (uint8_t)MIN(delta, DELTA_ESCAPE);
		if (delta >= DELTA_ESCAPE)
			extra = write_varint(extra, delta - DELTA_ESCAPE);
		rows->padded_steps[WORD + i] = is_pause ? STEP_NONE : (event.site != 0) * STEP_IN;
		rows->tokens[i] = (uint16_t)(event.site + TOKEN_EXIT);
		if (event.plain_site <= LAST_TOKEN_SITE)
			continue;
		rows->tokens[i] = is_pause ? TOKEN_NOTE : TOKEN_GENERAL;
		extra = write_unusual(extra, &event, &rest);
		encoder->other_events += is_pause + 2 * !!(event.flags & EVENT_RESUMED);
		if (cursor_left(annotations) - cursor_left(&rest) >= space)
			count = i + 1;
	}
	column->count = (size_t)(extra - column->items);
	encoder->annotation_bytes += cursor_left(annotations) - cursor_left(&rest);
	*annotations = rest;
	return count;
}

/*
 * Goes from the last event back. An entry is still open if it takes the sum of the steps so far to
 * a new height, and most words of steps can be seen at once to have no such entry.
 */
static void update_stack(struct encoder *encoder, const struct rows *rows,
			 const struct event *events, size_t count)
{
	uint32_t open[EVENT_BATCH];
	size_t opened = 0, below = 0; /* the height, and how far the sum is below it */

	for (ptrdiff_t end = (ptrdiff_t)count; end > 0; end -= WORD) {
		uint64_t steps;

		memcpy(&steps, rows->padded_steps + end, sizeof(steps));

		const uint64_t sums = __builtin_bswap64(steps) * EACH_BYTE;
		/* Each byte of the sums has one too many for each step in it. */
		const uint64_t heights = sums + 0x7778797a7b7c7d7e - MIN(below, WORD) * EACH_BYTE;

		if (likely(!(heights & 0x80 * EACH_BYTE))) {
			below += WORD - (sums >> 56);
			continue;
		}
		for (ptrdiff_t i = end - 1; i >= MAX(end - (ptrdiff_t)WORD, 0); i--) {
			const size_t step = rows->padded_steps[WORD + i];
			const size_t is_open = (step == STEP_IN) & !below;

			open[opened] = events[i].site;
			opened += is_open;
			below += STEP_NONE + is_open - step;
		}
	}
	encoder->stack.count -= below;
	encoder->summary.least_depth = MIN(encoder->summary.least_depth, encoder->stack.count);
	vector_reserve(&encoder->stack, opened);
	while (opened)
		encoder->stack.items[encoder->stack.count++] = open[--opened];
}

/* Returns how many it took. */
static size_t add_to_block(struct encoder *encoder, const struct event *events, size_t count,
			   struct cursor *annotations)
{
	struct event_columns *columns = &encoder->columns;
	struct rows rows;

	if (!columns->tokens.count)
		begin_block(encoder, events[0].time);
	vector_reserve(&columns->tokens, count);
	vector_reserve(&columns->deltas, count);
	rows.tokens = columns->tokens.items + columns->tokens.count;
	rows.deltas = columns->deltas.items + columns->deltas.count;
	count = fill_rows(encoder, &rows, events, count, annotations);
	update_stack(encoder, &rows, events, count);
	encoder->summary.last_time = events[count - 1].time >> TRACE_TIME_SHIFT;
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

		next = MIN(next, ENCODER_BLOCK_EVENTS - encoder->columns.tokens.count);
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
