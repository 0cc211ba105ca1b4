/*
 * Runs trace_open and every view over a file that is built from the fuzzer's input. The harness
 * adds checksums, compresses, and mostly keeps summaries true, so that mutations reach past them.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands/commands.h"
#include "view/graph.h"
#include "view/info.h"
#include "view/report.h"

#define THREADS 4
#define MOST_BLOCKS 64

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum piece {
	PIECE_RAW,
	PIECE_ANY_BLOCK,
	PIECE_RECORDS,
	PIECE_RECORD,
	PIECE_EVENTS,
	PIECE_EVENTS_WITH_ANY_SUMMARY,
	PIECES
};

struct builder {
	struct cursor input;
	byte_buffer file;
	struct event_summary last[THREADS];
};

static char path[32];
static int file_fd;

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
	uint8_t frame[ZSTD_COMPRESSBOUND(256)];

	context = context ?: must(ZSTD_createCCtx());

	uint32_t length =
		(uint32_t)ZSTD_compressCCtx(context, frame, sizeof(frame), bytes, size, 1);

	put_bytes(body, &length, sizeof(length));
	put_bytes(body, frame, length);
}

/* Each byte is an event, with its delta in the high half. */
static void put_event_columns(byte_buffer *body, struct cursor bytes, struct event_summary *summary)
{
	uint16_t tokens[128];
	uint8_t deltas[64] = { 0 };

	summary->events = cursor_left(&bytes);
	for (size_t i = 0; i < summary->events; i++) {
		uint8_t byte = take_byte(&bytes), code = byte % 16;

		tokens[i] = code < 2 ? code : code < 8 ? TOKEN_EXIT : TOKEN_EXIT + code - 7;
		deltas[i / 2] |= byte / 16 << i % 2 * 4;
		summary->last_time += byte / 16;
		summary->calls += tokens[i] > TOKEN_EXIT;
		summary->closing_depth += tokens[i] > TOKEN_EXIT;
		summary->closing_depth -= tokens[i] == TOKEN_EXIT && summary->closing_depth;
		summary->least_depth = MIN(summary->least_depth, summary->closing_depth);
	}
	put_column(body, tokens, summary->events * sizeof(*tokens));
	put_column(body, deltas, (summary->events + 1) / 2);
}

static void put_events(struct builder *builder, uint8_t thread, bool any_summary)
{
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
	AUTO_FREE byte_buffer head = { 0 };
	AUTO_FREE byte_buffer body = { 0 };

	put_counted(&body, opening.at, cursor_left(&opening));
	put_event_columns(&body, events, &summary);
	put_column(&body, extra.at, cursor_left(&extra));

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

static void put_piece(struct builder *builder)
{
	enum piece piece = take_byte(&builder->input) % PIECES;
	uint8_t choice = take_byte(&builder->input);
	enum block_type table = 1 + choice % (BLOCK_TABLES - 1);

	if (piece >= PIECE_EVENTS) {
		put_events(builder, choice % THREADS, piece == PIECE_EVENTS_WITH_ANY_SUMMARY);
		return;
	}

	struct cursor bytes = take_piece(&builder->input);

	if (piece == PIECE_RAW)
		put_bytes(&builder->file, bytes.at, cursor_left(&bytes));
	else if (piece == PIECE_ANY_BLOCK)
		put_block(&builder->file, choice, bytes, take_piece(&builder->input));
	else if (piece == PIECE_RECORDS)
		put_block(&builder->file, table, cursor_over(NULL, 0), bytes);
	else
		put_record(&builder->file, table, 1 + choice / (BLOCK_TABLES - 1) % THREADS, bytes);
}

/* Records that refer to each other, for the input to use or to replace. */
static void put_tables(byte_buffer *file)
{
	for (uint8_t i = 1; i <= THREADS; i++) {
		const uint8_t function[] = { 1, i, 1, 1, 'f' + i / 2 }, reference[] = { i, i };
		const uint8_t site[] = { i, i % 2 ? HOOK_CYG : HOOK_LIBRARY };

		put_record(file, BLOCK_FUNCTIONS, i, cursor_over(function, sizeof(function)));
		put_record(file, BLOCK_SITES, i, cursor_over(site, sizeof(site)));
		for (int type = BLOCK_SITES + 1; type <= BLOCK_THREADS; type++)
			put_record(file, type, i, cursor_over(reference, sizeof(reference)));
	}
}

static void write_file(struct cursor input)
{
	static const uint32_t time_units[] = { 8, 1, 1000, 1000000000 };
	struct builder builder = { .input = input };
	uint8_t choice = take_byte(&builder.input);
	struct file_header header = { TRACE_MAGIC, TRACE_VERSION, time_units[choice % 4], 0 };

	header.checksum = format_checksum(&header, offsetof(struct file_header, checksum));
	put_bytes(&builder.file, &header, sizeof(header));
	if (choice / 4 % 8)
		put_tables(&builder.file);
	for (int i = 0; i < MOST_BLOCKS && cursor_left(&builder.input); i++)
		put_piece(&builder);
	if (ftruncate(file_fd, 0) || pwrite(file_fd, builder.file.items, builder.file.count, 0) < 0)
		abort();
	vector_deinit(&builder.file);
}

/* What the views rely on. */
static void check_events(const struct selection *selection, uint32_t thread)
{
	struct event events[EVENT_BATCH];
	uint64_t depth = 0, time = 0;
	struct selection_reader reader;

	selection_reader_init(&reader, selection, thread);
	for (size_t count; (count = selection_read_sites(&reader, events));) {
		for (const struct event *event = events; event < events + count; event++) {
			if (!(event->flags & EVENT_PAUSE))
				depth += event->site ? 1 : -1;
			if (event->time < time || depth > selection->depth)
				abort();
			if (selection->setup && !(event->flags & EVENT_PAUSE) && event->site &&
			    selection->trace->sites.items[event->site].style == HOOK_LIBRARY)
				abort();
			time = event->time;
		}
	}
	if (depth)
		abort();
	selection_reader_deinit(&reader);
}

static void show_graph(const struct selection *selection, enum output_format format, uint8_t choice)
{
	CLEANUP(graph_deinit) struct graph graph = { 0 };
	struct graph_style style = {
		.format = format,
		.fields = (1 << GRAPH_FIELDS) - 1,
		.order = choice & 1 ? ORDER_TOTAL : ORDER_FIRST_CALL,
		.function = choice & 2 ? "g" : NULL,
		.min_percent = choice & 4 && format == FORMAT_TEXT ? 10 : -1,
	};

	if (graph_init(&graph, selection, &style))
		print_graph(&graph);
}

static void show_all(const struct selection *selection, uint8_t choice)
{
	enum output_format format = choice & 8 ? FORMAT_JSON : FORMAT_TEXT;
	struct report_style report = {
		.format = choice & 16 ? FORMAT_CSV : format,
		.by_thread = choice & 32,
		.fields = report_fields_for(choice & 32) & ~(1U << REPORT_NAME),
		.keys = { REPORT_TOTAL, REPORT_NAME },
		.key_count = 2,
	};

	vector_each(thread, &selection->threads)
		check_events(selection, *thread);
	print_replay(selection, &(struct replay_style){ .fields = (1 << REPLAY_FIELDS) - 1,
							.no_merge = choice & 64 });
	print_report(selection, &report);
	show_graph(selection, format, choice);
	print_info(selection, format);
	output_flush();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	file_fd = memfd_create("trace", MFD_CLOEXEC);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file_fd);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	uint8_t views = take_byte(&input), choice = take_byte(&input);
	struct selection_options wanted = { .request = { .rules = { .depth = choice % 4,
								    .no_libcall = choice / 12 % 2 },
							 .demangling = choice / 4 % 3 } };
	AUTO_SELECTION selection = { 0 };

	write_file(input);
	if (open_selection(&selection, path, &wanted))
		show_all(&selection, views);
	return 0;
}
