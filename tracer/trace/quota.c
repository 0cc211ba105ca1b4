#include "trace/quota.h"

#include <sys/param.h>

#include "trace/ring.h"

/* Of the limit: for the last note and gap, the final record and the writer's reserve. */
#define LAST_BYTES 1024
#define NOTES_BYTES 4096 /* for other notes, and costs */
#define MARGIN_SHARE 16
#define MAX_MARGIN (16 << 20)
/* Blocks are sized by the quota, and a ring loses a whole one at a time. */
#define RING_QUOTA_SHARE 4

/* The bytes that the end adds for a record: its source line and file name, or a longer version. */
static const uint8_t reserved_for[BLOCK_TABLES] = {
	[BLOCK_FUNCTIONS] = 40, [BLOCK_SITES] = 12,	[BLOCK_SAMPLED_ADDRESSES] = 32,
	[BLOCK_THREADS] = 40,	[BLOCK_PROCESSES] = 24,
};

/* Enough for the blocks that end this many calls, which compress to almost nothing. */
static uint64_t closing_size(uint64_t depth)
{
	return depth ? 192 + 3 * MIN(depth, BLOCK_WHOLE_STACK) + depth / 256 : 0;
}

/* With the writer's head. */
static uint64_t block_size(const struct trace_writer *writer, const byte_buffer *body)
{
	return sizeof(struct block_header) + writer->head.count + body->count;
}

/* With the pending records, and every open call ended. */
static uint64_t size_when_flushed(const struct trace_writer *writer)
{
	uint64_t size = writer->size + writer->closing_bytes;

	for (int type = 0; type < BLOCK_TABLES; type++)
		if (writer->pending[type].count)
			size += sizeof(struct block_header) + writer->pending[type].count;
	return size;
}

static uint64_t size_when_ended(const struct trace_writer *writer)
{
	return size_when_flushed(writer) + writer->reserved + NOTES_BYTES + LAST_BYTES;
}

static uint64_t margin_of(uint64_t limit)
{
	return MIN(limit / MARGIN_SHARE, MAX_MARGIN);
}

uint64_t trace_writer_quota(const struct trace_writer *writer)
{
	if (writer->ring)
		return writer->ring->size / RING_QUOTA_SHARE;
	return writer->limit -
	       MIN(writer->limit, size_when_ended(writer) + margin_of(writer->limit));
}

void trace_writer_set_limit(struct trace_writer *writer, uint64_t limit)
{
	uint64_t least = size_when_ended(writer);

	writer->limit = MAX(limit, MIN(least + margin_of(least), writer->limit));
	if (!trace_writer_quota(writer))
		writer->is_full = true;
}

static uint64_t refusal_key(enum block_type type, uint64_t thread)
{
	return thread << 8 | type;
}

bool trace_writer_has_refused(const struct trace_writer *writer, uint32_t thread)
{
	return writer->is_full && map_get(&writer->refused, refusal_key(BLOCK_EVENTS, thread));
}

bool quota_is_sealed_out(const struct trace_writer *writer, enum block_type type, uint64_t number)
{
	return writer->is_sealed &&
	       ((type == BLOCK_THREADS && number > writer->sealed_threads) ||
		(type == BLOCK_PROCESSES && number > writer->sealed_processes));
}

void trace_writer_seal(struct trace_writer *writer)
{
	writer->is_sealed = true;
	writer->sealed_processes = writer->last_number[BLOCK_PROCESSES];
	writer->sealed_threads = writer->last_number[BLOCK_THREADS];
}

bool quota_admit_block(struct trace_writer *writer, enum block_type type, uint64_t thread,
		       uint64_t first_time, const byte_buffer *body)
{
	const uint64_t size = block_size(writer, body);
	const bool is_within_quota = size <= trace_writer_quota(writer);
	const bool fits = is_within_quota ||
			  (writer->uses_margin && size_when_ended(writer) + size <= writer->limit);

	if (!is_within_quota)
		writer->is_full = true;
	if (fits && !writer->lacks_records && !quota_is_sealed_out(writer, BLOCK_THREADS, thread) &&
	    !map_get(&writer->refused, refusal_key(type, thread)))
		return true;
	map_put(&writer->refused, refusal_key(type, thread), 1);
	writer->whole_until = MIN(writer->whole_until, first_time << TRACE_TIME_SHIFT);
	return false;
}

/* Any later record might refer to one that had no room. */
bool quota_admit_record(struct trace_writer *writer)
{
	uint64_t size = sizeof(struct block_header) + VARINT_MAX_SIZE + writer->body.count;

	writer->lacks_records |= size_when_flushed(writer) + size + LAST_BYTES > writer->limit;
	if (writer->lacks_records || size > trace_writer_quota(writer))
		writer->is_full = true;
	return !writer->lacks_records;
}

void quota_reserve_for_record(struct trace_writer *writer, enum block_type type)
{
	if (writer->body.count)
		writer->reserved +=
			reserved_for[type] + (type == BLOCK_PROCESSES ? writer->body.count : 0);
}

void quota_reserve_for_closing(struct trace_writer *writer, uint64_t old_depth, uint64_t depth)
{
	writer->closing_bytes += closing_size(depth) - closing_size(old_depth);
}

bool quota_admits_closing(const struct trace_writer *writer, const byte_buffer *body)
{
	return writer->size + block_size(writer, body) + LAST_BYTES <= writer->limit;
}
