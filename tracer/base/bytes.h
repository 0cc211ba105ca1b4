/* Building byte strings, and reading untrusted ones. Fixed-size numbers are little-endian. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

typedef VECTOR(uint8_t) byte_buffer;

#define VARINT_MAX_SIZE 10

static inline void put_bytes(byte_buffer *buffer, const void *bytes, size_t size)
{
	if (!size)
		return;
	vector_reserve(buffer, size);
	memcpy(buffer->items + buffer->count, bytes, size);
	buffer->count += size;
}

/* Unsigned LEB128. */
static inline void put_varint(byte_buffer *buffer, uint64_t value)
{
	vector_reserve(buffer, VARINT_MAX_SIZE);
	for (; value >= 0x80; value >>= 7)
		buffer->items[buffer->count++] = (uint8_t)(value | 0x80);
	buffer->items[buffer->count++] = (uint8_t)value;
}

static inline void put_counted(byte_buffer *buffer, const void *bytes, size_t size)
{
	put_varint(buffer, size);
	put_bytes(buffer, bytes, size);
}

/*
 * These put counted bytes in place: call the first, append the bytes, and give the second what the
 * first returned.
 */
static inline size_t begin_counted(byte_buffer *buffer)
{
	vector_push(buffer, 0);
	return buffer->count;
}

static inline void end_counted(byte_buffer *buffer, size_t start)
{
	size_t size = buffer->count - start, more = 0;

	for (size_t rest = size >> 7; rest; rest >>= 7)
		more++;
	if (more) {
		vector_reserve(buffer, more + VARINT_MAX_SIZE);
		memmove(buffer->items + start + more, buffer->items + start, size);
		buffer->count = start - 1;
		put_varint(buffer, size);
		buffer->count += size;
	} else {
		buffer->items[start - 1] = (uint8_t)size;
	}
}

/*
 * A cursor reads bytes with bounds checks. A read past the end gives zeros and sets overrun, so
 * callers check only once, afterwards.
 */
struct cursor {
	const uint8_t *at, *end;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	static const uint8_t nothing[1];
	const uint8_t *start = size ? bytes : nothing;

	return (struct cursor){ .at = start, .end = start + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

/* Splits off the next size bytes. */
static inline struct cursor take_part(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor)) {
		*cursor = (struct cursor){ cursor->end, cursor->end, true };
		return *cursor;
	}
	cursor->at += size;
	return cursor_over(cursor->at - size, size);
}

static inline uint64_t take_fixed(struct cursor *cursor, uint64_t size)
{
	struct cursor part = take_part(cursor, size);
	uint64_t value = 0;

	while (part.end > part.at)
		value = value << 8 | *--part.end;
	return value;
}

static inline uint8_t take_byte(struct cursor *cursor)
{
	if (cursor->at < cursor->end)
		return *cursor->at++;
	cursor->overrun = true;
	return 0;
}

static inline uint64_t take_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = take_byte(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return is_signed && byte & 0x40 && shift < 57 ?
				       value | ~0ULL << (shift + 7) :
				       value;
	}
	cursor->overrun = true;
	return 0;
}

static inline uint64_t take_varint(struct cursor *cursor)
{
	if (cursor->at < cursor->end && *cursor->at < 0x80)
		return *cursor->at++;
	return take_leb128(cursor, false);
}

static inline struct cursor take_counted(struct cursor *cursor)
{
	return take_part(cursor, take_varint(cursor));
}

/* Takes a terminated string, without copying it. */
static inline const char *take_string(struct cursor *cursor)
{
	struct cursor part =
		take_part(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1);

	return part.overrun ? "" : (const char *)part.at;
}
