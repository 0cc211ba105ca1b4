#include "trace/format.h"

#include <xxhash.h>

#define SUMMARY_FIELDS (sizeof(struct event_summary) / sizeof(uint64_t))

uint32_t format_checksum(const void *bytes, size_t size)
{
	return (uint32_t)XXH3_64bits(bytes, size);
}

uint32_t format_head_checksum(const struct block_start *block)
{
	size_t skipped = offsetof(struct block_header, type);

	return format_checksum((const char *)block + skipped,
			       sizeof(block->header) - skipped + block->header.head_size);
}

void event_summary_put(byte_buffer *head, const struct event_summary *summary)
{
	uint64_t fields[SUMMARY_FIELDS];

	memcpy(fields, summary, sizeof(fields));
	for (size_t i = 0; i < SUMMARY_FIELDS; i++)
		put_varint(head, fields[i]);
}

bool event_summary_take(struct cursor *head, struct event_summary *summary)
{
	uint64_t fields[SUMMARY_FIELDS];

	for (size_t i = 0; i < SUMMARY_FIELDS; i++)
		fields[i] = take_varint(head);
	memcpy(summary, fields, sizeof(fields));
	return !head->overrun && summary->events <= BLOCK_MAX_EVENTS &&
	       summary->calls <= summary->events && summary->first_time <= summary->last_time &&
	       summary->least_depth <= summary->opening_depth &&
	       summary->least_depth <= summary->closing_depth &&
	       summary->opening_depth <= UINT32_MAX && summary->closing_depth <= UINT32_MAX;
}

void sideband_summary_put(byte_buffer *head, const struct sideband_summary *summary)
{
	put_varint(head, summary->thread);
	put_varint(head, summary->sequence);
	put_varint(head, summary->first_time);
	put_varint(head, summary->last_time);
}

bool sideband_summary_take(struct cursor *head, struct sideband_summary *summary)
{
	summary->thread = take_varint(head);
	summary->sequence = take_varint(head);
	summary->first_time = take_varint(head);
	summary->last_time = take_varint(head);
	return !head->overrun && summary->first_time <= summary->last_time;
}
