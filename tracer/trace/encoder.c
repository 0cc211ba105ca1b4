#include "trace/encoder.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"

_Static_assert(ENCODER_BLOCK_EVENTS + EVENT_BATCH <= BLOCK_MAX_EVENTS, "readers accept our blocks");

void encoder_init(struct encoder *encoder, struct trace_writer *writer, uint32_t thread)
{
	*encoder = (struct encoder){ .writer = writer, .summary.thread = thread };
}

static void release_columns(struct event_columns *columns)
{
	vector_deinit(&columns->opening);
	vector_deinit(&columns->tokens);
	vector_deinit(&columns->deltas);
	vector_deinit(&columns->extra);
}

void encoder_deinit(struct encoder *encoder)
{
	release_columns(&encoder->columns);
	vector_deinit(&encoder->stack);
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
	encoder->unchanged = encoder->summary.least_depth;
	columns->opening.count = columns->tokens.count = 0;
	columns->deltas.count = columns->extra.count = 0;
}

static uint16_t put_unusual(byte_buffer *extra, const struct event *event)
{
	if (event->flags & EVENT_PAUSE) {
		put_varint(extra, NOTE_PAUSE);
		put_counted(extra, &event->paused, sizeof(event->paused));
		return TOKEN_NOTE;
	}
	put_varint(extra, event->flags);
	put_varint(extra, event->site);
	return TOKEN_GENERAL;
}

void encoder_add(struct encoder *encoder, const struct event *events, size_t count,
		 size_t block_events)
{
	struct event_columns *columns = &encoder->columns;

	assert(count <= EVENT_BATCH);
	if (!count)
		return;
	if (!columns->tokens.count)
		begin_block(encoder, events[0].time);
	vector_reserve(&columns->tokens, count);
	vector_reserve(&columns->deltas, count);
	vector_reserve(&encoder->stack, count);

	uint16_t *tokens = columns->tokens.items + columns->tokens.count;
	uint8_t *deltas = columns->deltas.items + columns->deltas.count;
	uint32_t *stack = encoder->stack.items;
	size_t depth = encoder->stack.count, least = encoder->summary.least_depth;
	size_t notes = 0, resumed = 0;
	uint64_t last = encoder->summary.last_time;

	/* Entries and exits alternate unpredictably, so no branch here tells them apart. */
	for (size_t i = 0; i < count; i++) {
		uint64_t time = events[i].time >> TRACE_TIME_SHIFT, delta = time - last;
		uint32_t site = events[i].site;

		last = time;
		if (unlikely(delta >= DELTA_ESCAPE)) {
			put_varint(&columns->extra, delta - DELTA_ESCAPE);
			delta = DELTA_ESCAPE;
		}
		deltas[i] = (uint8_t)delta;
		tokens[i] = (uint16_t)(site + TOKEN_EXIT);
		if (unlikely(events[i].flags || site > UINT16_MAX - TOKEN_EXIT)) {
			tokens[i] = put_unusual(&columns->extra, &events[i]);
			if (tokens[i] == TOKEN_NOTE) {
				notes++;
				continue;
			}
			resumed += !!(events[i].flags & EVENT_RESUMED);
		}
		stack[depth] = site;
		depth += 2 * (size_t)(site != 0) - 1;
		least = MIN(least, depth);
	}
	encoder->summary.calls += (count - notes + depth - encoder->stack.count) / 2 - resumed;
	encoder->summary.least_depth = least;
	encoder->summary.last_time = last;
	encoder->stack.count = depth;
	columns->tokens.count += count;
	columns->deltas.count += count;
	if (columns->tokens.count >= MIN(block_events, ENCODER_BLOCK_EVENTS))
		write_block(encoder);
}

void encoder_flush(struct encoder *encoder)
{
	if (encoder->columns.tokens.count)
		write_block(encoder);
	release_columns(&encoder->columns);
}
