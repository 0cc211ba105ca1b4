#include "fuzzed_trace.h"

#include <sys/param.h>
#include <unistd.h>

#include "trace/annotation.h"
#include "trace/path_blocks.h"

#define THREADS 4
#define MAX_BLOCKS 64

enum piece {
	PIECE_RAW,
	PIECE_ANY_BLOCK,
	PIECE_RECORDS,
	PIECE_RECORD,
	PIECE_WAITS,
	PIECE_SAMPLES,
	PIECE_PATHS,
	PIECE_EVENTS,
	PIECE_ANNOTATED_EVENTS,
	PIECE_EVENTS_WITH_ANY_SUMMARY,
	PIECES
};

struct builder {
	struct cursor input;
	byte_buffer file;
	struct event_summary last[THREADS];
	struct sideband_summary last_waits[THREADS], last_samples[THREADS];
};

/* A short count, so that mutating it seldom swallows the rest of the input. */
static struct cursor take_piece(struct cursor *input)
{
	size_t size = take_byte(input) % 128;

	return take_part(input, MIN(size, cursor_left(input)));
}

static void put_block(byte_buffer *file, uint16_t type, struct cursor head, struct cursor body)
{
	struct block_start start = { .header = {
					     .marker = BLOCK_MARKER,
					     .type = type,
					     .head_size = (uint16_t)cursor_left(&head),
					     .body_size = (uint32_t)cursor_left(&body),
					     .body_checksum =
						     format_checksum(body.at, cursor_left(&body)),
				     } };

	memcpy(start.head, head.at, cursor_left(&head));
	start.header.head_checksum = format_head_checksum(&start);
	put_bytes(file, &start, sizeof(start.header) + start.header.head_size);
	put_bytes(file, body.at, cursor_left(&body));
}

static void put_record(byte_buffer *file, enum block_type type, uint8_t number,
		       struct cursor fields)
{
	AUTO_FREE byte_buffer body = { 0 };

	put_varint(&body, 1 + cursor_left(&fields));
	put_varint(&body, number);
	put_bytes(&body, fields.at, cursor_left(&fields));
	put_block(file, type, cursor_over(NULL, 0), cursor_over(body.items, body.count));
}

static void put_column(byte_buffer *body, const void *bytes, size_t size)
{
	static ZSTD_CCtx *context;
	uint8_t frame[ZSTD_COMPRESSBOUND(4096)];

	context = context ?: must(ZSTD_createCCtx());

	uint32_t length =
		(uint32_t)ZSTD_compressCCtx(context, frame, sizeof(frame), bytes, size, 1);

	put_bytes(body, &length, sizeof(length));
	put_bytes(body, frame, length);
}

/* The extra of a general token: up to three items of up to three bytes, and maybe a stray byte. */
static void put_annotated(byte_buffer *extra, uint32_t site, struct cursor *source)
{
	AUTO_FREE byte_buffer items = { 0 };
	uint8_t shape = take_byte(source);

	for (int i = 0; i < shape % 4; i++) {
		uint8_t choice = take_byte(source);
		struct cursor bytes = take_part(source, MIN(choice / 8 % 4U, cursor_left(source)));

		annotation_put(&items, choice % 8, bytes.at, cursor_left(&bytes));
	}
	if (shape >= 224)
		vector_push(&items, take_byte(source));
	put_varint(extra, EVENT_ANNOTATED);
	put_varint(extra, site);
	put_counted(extra, items.items, items.count);
}

static enum column_layout layout_of(const struct event_summary *summary)
{
	return summary->events % 3 ? LAYOUT_DENSE : LAYOUT_SPARSE;
}

/*
 * Each byte is an event, with its delta in the high half. If annotated is given, it gets an extra
 * column that fits the events, made from the source.
 */
static void put_event_columns(byte_buffer *body, struct cursor bytes, struct event_summary *summary,
			      byte_buffer *annotated, struct cursor source)
{
	uint16_t tokens[128];
	uint8_t deltas[64] = { 0 };
	size_t stored = 0;

	summary->events = cursor_left(&bytes);
	for (size_t i = 0; i < summary->events; i++) {
		uint8_t byte = take_byte(&bytes), code = byte % 16;

		if (annotated) {
			code = MAX(code, TOKEN_NOTE);
			byte %= 15 * 16;
		}
		tokens[i] = code < 2 ? code : code < 8 ? TOKEN_EXIT : TOKEN_EXIT + code - 7;
		deltas[stored / 2] |= byte / 16 << stored % 2 * 4;
		summary->last_time += byte / 16;
		summary->calls += tokens[i] > TOKEN_EXIT;
		summary->closing_depth += tokens[i] > TOKEN_EXIT;
		summary->closing_depth -= tokens[i] == TOKEN_EXIT && summary->closing_depth;
		summary->least_depth = MIN(summary->least_depth, summary->closing_depth);
		if (annotated && code == TOKEN_NOTE) {
			struct cursor text =
				take_part(&source, MIN(byte / 16 % 4U, cursor_left(&source)));

			put_varint(annotated, NOTE_MARK);
			put_counted(annotated, text.at, cursor_left(&text));
		} else if (annotated && byte & 16) {
			put_annotated(annotated, tokens[i] - TOKEN_EXIT, &source);
			tokens[i] = TOKEN_GENERAL;
		}
		if (layout_of(summary) == LAYOUT_SPARSE && !(byte / 16))
			tokens[i] |= TOKEN_NO_DELTA;
		else
			stored++;
	}
	put_column(body, tokens, summary->events * sizeof(*tokens));
	put_column(body, deltas, (stored + 1) / 2);
}

static void put_events(struct builder *builder, uint8_t thread, enum piece piece)
{
	bool any_summary = piece == PIECE_EVENTS_WITH_ANY_SUMMARY;
	struct event_summary *last = &builder->last[thread];
	struct event_summary summary = {
		.thread = thread + 1,
		.sequence = last->thread ? last->sequence + 1 : 0,
		.first_time = last->last_time,
		.last_time = last->last_time,
		.opening_depth = last->closing_depth,
		.least_depth = last->closing_depth,
		.closing_depth = last->closing_depth,
	};
	struct cursor events = take_piece(&builder->input), extra = take_piece(&builder->input);
	struct cursor opening = any_summary ? take_piece(&builder->input) : cursor_over(NULL, 0);
	AUTO_FREE byte_buffer annotated = { 0 };
	AUTO_FREE byte_buffer head = { 0 };
	AUTO_FREE byte_buffer body = { 0 };

	const size_t start = begin_counted(&body);

	/* With no opening from the input, every open call is said to be of the first site. */
	put_bytes(&body, opening.at, cursor_left(&opening));
	for (uint64_t i = 0; !any_summary && i <= MIN(summary.opening_depth, BLOCK_WHOLE_STACK);
	     i++)
		put_varint(&body, i != 0);
	end_counted(&body, start);
	put_event_columns(&body, events, &summary,
			  piece == PIECE_ANNOTATED_EVENTS ? &annotated : NULL, extra);
	if (piece == PIECE_ANNOTATED_EVENTS)
		extra = cursor_over(annotated.items, annotated.count);
	put_column(&body, extra.at, cursor_left(&extra));
	put_varint(&body, layout_of(&summary));

	uint64_t *fields[] = {
		&summary.thread,	&summary.sequence,    &summary.events,
		&summary.calls,		&summary.first_time,  &summary.last_time,
		&summary.opening_depth, &summary.least_depth, &summary.closing_depth
	};

	for (int changes = any_summary ? 2 : 0; changes; changes--) {
		uint64_t *field = fields[take_byte(&builder->input) % COUNT_OF(fields)];

		*field += take_leb128(&builder->input, true);
	}
	*last = summary;
	event_summary_put(&head, &summary);
	put_block(&builder->file, BLOCK_EVENTS, cursor_over(head.items, head.count),
		  cursor_over(body.items, body.count));
}

/* Each byte is a sample, mostly of a sampled address and a counter that exist. */
static struct cursor small_samples(struct cursor bytes, byte_buffer *body)
{
	while (cursor_left(&bytes)) {
		uint8_t byte = take_byte(&bytes);

		put_varint(body, byte / 16);
		put_varint(body, byte % (THREADS + 2));
		put_varint(body, 1 + byte % 7 / 3);
		put_varint(body, 1ULL << byte % 64);
	}
	return cursor_over(body->items, body->count);
}

/* The body is the input's, so the head only leaves it time enough. */
static void put_side(struct builder *builder, enum block_type type, struct sideband_summary *last,
		     uint8_t thread, struct cursor body)
{
	AUTO_FREE byte_buffer head = { 0 };

	*last = (struct sideband_summary){ thread + 1, last->thread ? last->sequence + 1 : 0,
					   last->last_time, last->last_time };
	for (struct cursor rest = body; cursor_left(&rest);)
		last->last_time += take_varint(&rest);
	sideband_summary_put(&head, last);
	put_block(&builder->file, type, cursor_over(head.items, head.count), body);
}

/*
 * Each byte is a path with its histograms, unless the choice makes the bytes an item as they are.
 */
static void put_paths(struct builder *builder, uint8_t choice, struct cursor bytes)
{
	const struct sideband_summary summary = { choice % THREADS + 1, 0, 0, choice };
	AUTO_FREE byte_buffer head = { 0 };
	AUTO_FREE byte_buffer body = { 0 };
	const uint8_t root[] = { ITEM_PATH, 3, 0, 0, 0 };

	put_bytes(&body, root, sizeof(root));
	for (uint8_t number = 1; cursor_left(&bytes) > (choice & 128 ? 16 : 0); number++) {
		const uint8_t byte = take_byte(&bytes), site = byte % (THREADS + 2);
		const uint8_t fields[] = { 1 + byte / 8 % number,
					   site,
					   byte >> 6,
					   1 + byte % 3,
					   2,
					   byte / 2,
					   7,
					   byte % 9,
					   byte % 5 };
		CLEANUP(histogram_deinit) struct histogram durations = { 0 };

		vector_push(&body, ITEM_PATH);
		put_counted(&body, fields, sizeof(fields));
		histogram_add(&durations, 1ULL << byte % 64, 1);
		histogram_add(&durations, byte, 1 + byte % 3);
		vector_push(&body, ITEM_HISTOGRAMS);

		const size_t start = begin_counted(&body);

		put_varint(&body, site);
		histogram_put(&body, &durations);
		histogram_put(&body, &durations);
		end_counted(&body, start);
	}
	vector_push(&body, choice & 64 ? ITEM_PATH : choice & 32 ? ITEM_HISTOGRAMS : 0);
	put_counted(&body, bytes.at, cursor_left(&bytes));
	sideband_summary_put(&head, &summary);
	put_block(&builder->file, BLOCK_PATHS, cursor_over(head.items, head.count),
		  cursor_over(body.items, body.count));
}

static void put_piece(struct builder *builder)
{
	enum piece piece = take_byte(&builder->input) % PIECES;
	uint8_t choice = take_byte(&builder->input), thread = choice % THREADS;
	enum block_type table = 1 + choice % (BLOCK_TABLES - 1);

	if (piece >= PIECE_EVENTS) {
		put_events(builder, thread, piece);
		return;
	}

	struct cursor bytes = take_piece(&builder->input);
	AUTO_FREE byte_buffer samples = { 0 };

	if (piece == PIECE_RAW)
		put_bytes(&builder->file, bytes.at, cursor_left(&bytes));
	else if (piece == PIECE_ANY_BLOCK)
		put_block(&builder->file, choice, bytes, take_piece(&builder->input));
	else if (piece == PIECE_WAITS)
		put_side(builder, BLOCK_WAITS, &builder->last_waits[thread], thread, bytes);
	else if (piece == PIECE_SAMPLES)
		put_side(builder, BLOCK_SAMPLES, &builder->last_samples[thread], thread,
			 small_samples(bytes, &samples));
	/* Seldom, since one such block hides all the events. */
	else if (piece == PIECE_PATHS && !(choice & 28))
		put_paths(builder, choice, bytes);
	else if (piece == PIECE_RECORDS)
		put_block(&builder->file, table, cursor_over(NULL, 0), bytes);
	else
		put_record(&builder->file, table, 1 + choice / (BLOCK_TABLES - 1) % THREADS, bytes);
}

/* Records that refer to each other, for the input to use or to replace. */
static void put_tables(byte_buffer *file, uint8_t choice)
{
	const uint8_t counters = choice / 64, untimed = choice & 4 ? THREADS : 0;
	AUTO_FREE byte_buffer run = { 0 };

	/* merge needs a time of day. */
	record_put(&run, BLOCK_RUNS, &(struct trace_run){ .wall_start = choice });
	put_record(file, BLOCK_RUNS, 1, cursor_over(run.items, run.count));
	for (uint8_t i = 1; i <= THREADS; i++) {
		const uint8_t function[] = { 1, i, 1, 1, 'f' + i / 2 }, reference[] = { i, i };
		const uint8_t site[] = { i, i % 2 ? HOOK_CYG : HOOK_LIBRARY,
					 i == untimed ? SITE_UNTIMED : 0 };
		const uint8_t line[] = { i, i, i },
			      sampled_address[] = { i, i, i == THREADS, i, i };
		const uint8_t counter[] = { 1, 'a' + i, i % 2, 100 };
		/* A call takes about 12 ns, of which 4 lie inside it. */
		const uint8_t cost[] = {
			1, i == untimed ? HOOK_UNTIMED : HOOK_CYG, 200, 94, 130, 31, 0, 9
		};

		put_record(file, BLOCK_FUNCTIONS, i, cursor_over(function, sizeof(function)));
		put_record(file, BLOCK_SITES, i, cursor_over(site, sizeof(site)));
		for (int type = BLOCK_SITES + 1; type <= BLOCK_THREADS; type++)
			put_record(file, type, i, cursor_over(reference, sizeof(reference)));
		put_record(file, BLOCK_CALL_LINES, i, cursor_over(line, sizeof(line)));
		put_record(file, BLOCK_SAMPLED_ADDRESSES, i,
			   cursor_over(sampled_address, sizeof(sampled_address)));
		if (choice & 8)
			put_record(file, BLOCK_COSTS, i, cursor_over(cost, sizeof(cost)));
		if (i <= counters)
			put_record(file, BLOCK_COUNTERS, i, cursor_over(counter, sizeof(counter)));
	}
}

void write_fuzzed_trace(int fd, struct cursor input)
{
	static const uint32_t time_units[] = { 8, 1, 1000, 1000000000 };
	struct builder builder = { .input = input };
	uint8_t choice = take_byte(&builder.input);
	struct file_header header = { TRACE_MAGIC, TRACE_VERSION, time_units[choice % 4], 0 };

	header.checksum = format_checksum(&header, offsetof(struct file_header, checksum));
	put_bytes(&builder.file, &header, sizeof(header));
	if (choice / 4 % 8)
		put_tables(&builder.file, choice);
	for (int i = 0; i < MAX_BLOCKS && cursor_left(&builder.input); i++)
		put_piece(&builder);
	if (ftruncate(fd, 0) || pwrite(fd, builder.file.items, builder.file.count, 0) < 0)
		abort();
	vector_deinit(&builder.file);
}
