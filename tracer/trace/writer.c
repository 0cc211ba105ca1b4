#include "trace/writer.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/workers.h"
#include "trace/event.h"
#include "trace/memory_records.h"
#include "trace/quota.h"
#include "trace/ring.h"

/* Each write claims this much more of the disk, so that the final record fits when it is full. */
#define RESERVE 192
/* Small, so that a damaged block takes few names with it. */
#define RECORD_BLOCK_SIZE 32768

/* A shell's ">", or cp, writes to the very file that we do. What it has put there is left alone. */
static bool is_still_ours(struct trace_writer *writer)
{
	struct stat status;

	if (!fstat(writer->fd, &status) && (uint64_t)status.st_size != writer->file_size) {
		writer->was_overwritten = true;
		writer->error = ESTALE;
	}
	return !writer->was_overwritten;
}

static void append(struct trace_writer *writer, const void *start, size_t start_size,
		   const byte_buffer *body, size_t reserve)
{
	static const char zeroes[RESERVE];
	struct iovec parts[] = { { (void *)start, start_size },
				 { body->items, body->count },
				 { (void *)zeroes, reserve } };
	size_t left = start_size + body->count + reserve;
	off_t offset = (off_t)writer->size;

	if (!is_still_ours(writer))
		return;
	while (left) {
		ssize_t written = pwritev(writer->fd, parts, COUNT_OF(parts), offset);

		if (written < 0 && errno == EINTR)
			continue;
		if (written <= 0) {
			writer->error = writer->error ?: written ? errno : EIO;
			return;
		}
		left -= (size_t)written;
		offset += written;
		writer->file_size = MAX(writer->file_size, (uint64_t)offset);
		for (struct iovec *part = parts; part < parts + COUNT_OF(parts); part++) {
			size_t done =
				(size_t)written < part->iov_len ? (size_t)written : part->iov_len;

			if (done)
				*part = (struct iovec){ (char *)part->iov_base + done,
							part->iov_len - done };
			written -= (ssize_t)done;
		}
	}
	writer->size += start_size + body->count;
}

static void put_block(struct trace_writer *writer, enum block_type type, const byte_buffer *head,
		      const byte_buffer *body)
{
	if (writer->records || (writer->error && type != BLOCK_ENDS))
		return;

	struct block_start block = { .header = {
					     .marker = BLOCK_MARKER,
					     .type = (uint16_t)type,
					     .head_size = head ? (uint16_t)head->count : 0,
					     .body_size = (uint32_t)body->count,
					     .body_checksum =
						     format_checksum(body->items, body->count),
				     } };

	if (head)
		memcpy(block.head, head->items, head->count);
	block.header.head_checksum = format_head_checksum(&block);
	append(writer, &block, sizeof(block.header) + block.header.head_size, body,
	       type == BLOCK_ENDS ? 0 : RESERVE);
}

void trace_writer_put_block(struct trace_writer *writer, enum block_type type,
			    const byte_buffer *head, const byte_buffer *body)
{
	trace_writer_flush(writer);
	put_block(writer, type, head, body);
}

static void init_empty(struct trace_writer *writer, int fd)
{
	*writer = (struct trace_writer){ .fd = fd, .limit = UINT64_MAX, .whole_until = UINT64_MAX };
}

void trace_writer_init_in_memory(struct trace_writer *writer)
{
	init_empty(writer, -1);
	writer->records = NEW_ARRAY(struct memory_table, BLOCK_TABLES);
}

void trace_writer_init(struct trace_writer *writer, int fd)
{
	struct file_header header = { TRACE_MAGIC, TRACE_VERSION, 1 << TRACE_TIME_SHIFT, 0 };

	init_empty(writer, fd);
	header.checksum = format_checksum(&header, offsetof(struct file_header, checksum));
	append(writer, &header, sizeof(header), &writer->body, RESERVE);
}

void trace_writer_deinit(struct trace_writer *writer)
{
	for (int type = 0; type < BLOCK_TABLES; type++) {
		vector_deinit(&writer->pending[type]);
		if (writer->records)
			memory_table_deinit(&writer->records[type]);
	}
	free(writer->records);
	map_deinit(&writer->refused);
	vector_deinit(&writer->head);
	vector_deinit(&writer->body);
	vector_each(compressor, &writer->idle_compressors)
		compressor_destroy(*compressor);
	vector_deinit(&writer->idle_compressors);
}

/* Records refer only to types below their own, so this order defines each before its use. */
void trace_writer_flush(struct trace_writer *writer)
{
	for (int type = 0; type < BLOCK_TABLES; type++) {
		if (writer->pending[type].count)
			put_block(writer, type, NULL, &writer->pending[type]);
		writer->pending[type].count = 0;
	}
}

static bool belongs_to_run(enum block_type type)
{
	return type == BLOCK_RUNS || type == BLOCK_PROCESSES || type == BLOCK_THREADS ||
	       type == BLOCK_COSTS || type == BLOCK_COST_SAMPLES;
}

void trace_writer_end_warm_up(struct trace_writer *writer)
{
	for (int type = 0; type < BLOCK_TABLES; type++)
		if (belongs_to_run(type))
			writer->last_number[type] = 0;
	writer->is_warming_up = false;
}

static void encode_record(struct trace_writer *writer, enum block_type type, uint32_t number,
			  const void *record)
{
	writer->body.count = 0;
	put_varint(&writer->body, number);
	record_put(&writer->body, type, record);
}

static void put_encoded(struct trace_writer *writer, enum block_type type, const void *bytes,
			size_t size)
{
	put_counted(&writer->pending[type], bytes, size);
	if (writer->pending[type].count >= RECORD_BLOCK_SIZE)
		trace_writer_flush(writer);
}

void trace_writer_replace(struct trace_writer *writer, enum block_type type, uint32_t number,
			  const void *record)
{
	writer->body.count = 0;
	if ((writer->is_warming_up && belongs_to_run(type)) ||
	    quota_is_sealed_out(writer, type, number))
		return;
	encode_record(writer, type, number, record);
	if (writer->records) {
		memory_table_put(&writer->records[type], number, &writer->body);
	} else if (type == BLOCK_ENDS || quota_admit_record(writer)) {
		writer->last_admitted[type] = MAX(writer->last_admitted[type], number);
		put_encoded(writer, type, writer->body.items, writer->body.count);
	}
}

uint32_t trace_writer_add(struct trace_writer *writer, enum block_type type, const void *record)
{
	trace_writer_replace(writer, type, ++writer->last_number[type], record);
	quota_reserve_for_record(writer, type);
	return writer->last_number[type];
}

void trace_writer_put(struct trace_writer *writer, enum block_type type, uint32_t *number,
		      const void *record)
{
	if (*number)
		trace_writer_replace(writer, type, *number, record);
	else
		*number = trace_writer_add(writer, type, record);
}

void trace_writer_add_last(struct trace_writer *writer, enum block_type type, const void *record)
{
	encode_record(writer, type, ++writer->last_admitted[type], record);
	put_counted(&writer->pending[type], writer->body.items, writer->body.count);
}

static void set_head(struct trace_writer *writer, const struct event_summary *summary)
{
	writer->head.count = 0;
	event_summary_put(&writer->head, summary);
}

/* Ends the calls that were open before a block that had no room, as unfinished. */
static void put_closing(struct trace_writer *writer, struct compressor *compressor,
			struct event_summary summary, const byte_buffer *opening)
{
	quota_reserve_for_closing(writer, summary.opening_depth, 0);
	summary.last_time = summary.first_time;
	summary.calls = 0;
	for (; summary.opening_depth; summary.opening_depth = summary.closing_depth) {
		struct event_columns columns = { 0 };

		summary.events = MIN(summary.opening_depth, BLOCK_MAX_EVENTS);
		summary.least_depth = summary.closing_depth =
			summary.opening_depth - summary.events;
		if (opening && summary.opening_depth <= BLOCK_WHOLE_STACK)
			put_bytes(&columns.opening, opening->items, opening->count);
		else
			put_varint(&columns.opening, summary.opening_depth);
		vector_grow(&columns.deltas, summary.events);
		for (uint64_t i = 0; i < summary.events; i++) {
			vector_push(&columns.tokens, TOKEN_GENERAL);
			put_varint(&columns.extra, EVENT_INFERRED | EVENT_UNFINISHED);
			put_varint(&columns.extra, 0);
		}

		const byte_buffer *body = compress_events(compressor, &columns, false);

		event_columns_deinit(&columns);
		set_head(writer, &summary);
		if (!quota_admits_closing(writer, body))
			return;
		put_block(writer, BLOCK_EVENTS, &writer->head, body);
		summary.sequence++;
		opening = NULL;
	}
}

static void put_events(struct trace_writer *writer, struct compressor *compressor,
		       const struct event_summary *summary, const struct event_columns *columns,
		       const byte_buffer *body)
{
	if (trace_writer_has_refused(writer, (uint32_t)summary->thread))
		return;
	trace_writer_flush(writer);
	set_head(writer, summary);
	if (writer->ring) {
		ring_add_events(writer->ring, summary, body);
	} else if (!writer->error) {
		if (!quota_admit_block(writer, BLOCK_EVENTS, summary->thread, summary->first_time,
				       body)) {
			put_closing(writer, compressor, *summary, &columns->opening);
			return;
		}
		put_block(writer, BLOCK_EVENTS, &writer->head, body);
		quota_reserve_for_closing(writer, summary->opening_depth, summary->closing_depth);
	}
	*(writer->error ? &writer->calls_dropped : &writer->calls_written) += summary->calls;
}

void trace_writer_put_events(struct trace_writer *writer, const struct event_summary *summary,
			     const struct event_columns *columns)
{
	if (writer->is_warming_up)
		return;
	workers_lock();

	struct compressor *compressor =
		writer->idle_compressors.count ?
			writer->idle_compressors.items[--writer->idle_compressors.count] :
			compressor_create();

	workers_unlock();

	const byte_buffer *body = compress_events(compressor, columns, true);

	workers_lock();
	put_events(writer, compressor, summary, columns, body);
	vector_push(&writer->idle_compressors, compressor);
	workers_unlock();
}

void trace_writer_put_sideband(struct trace_writer *writer, enum block_type type,
			       const struct sideband_summary *summary, const byte_buffer *body)
{
	trace_writer_flush(writer);
	writer->head.count = 0;
	sideband_summary_put(&writer->head, summary);
	if (writer->ring)
		ring_add_sideband(writer->ring, type, summary, body);
	else if (quota_admit_block(writer, type, summary->thread, summary->first_time, body))
		put_block(writer, type, &writer->head, body);
}

void trace_writer_finish(struct trace_writer *writer, struct trace_end *end)
{
	trace_writer_flush(writer);
	if (end) {
		end->lost[LOSS_NOT_WRITTEN] = writer->calls_dropped;
		trace_writer_add(writer, BLOCK_ENDS, end);
		trace_writer_flush(writer);
	}
	if (!is_still_ours(writer))
		return;
	if (ftruncate(writer->fd, (off_t)writer->size))
		writer->error = writer->error ?: errno;

	/* A network file system reports a failed write only when some descriptor is closed. */
	const int copy = dup(writer->fd);

	if (copy >= 0 && close(copy))
		writer->error = writer->error ?: errno;
}

int trace_save(const struct trace_writer *memory, struct trace_saving *saving, int fd)
{
	CLEANUP(trace_writer_deinit) struct trace_writer file;

	trace_writer_init(&file, fd);
	for (int type = BLOCK_RUNS; type < BLOCK_TABLES; type++) {
		if (type == BLOCK_PROCESSES || type == BLOCK_THREADS || type == BLOCK_COST_SAMPLES)
			continue;
		file.last_number[type] = memory->last_number[type];
		vector_each(entry, &memory->records[type].records)
			put_encoded(&file, type, entry->bytes, entry->size);
	}
	saving->put_blocks(&file, saving->context);
	trace_writer_finish(&file, saving->end);
	saving->size = file.size;
	saving->calls = file.calls_written;
	return file.error;
}
