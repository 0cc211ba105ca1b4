/*
 * What an entry or exit with EVENT_ANNOTATED carries. The annotations of a batch of events lie in a
 * buffer beside it, in order: for each such event, one counted run of items.
 */
#pragma once

#include "base/bytes.h"

/* These values are stored in trace files. Readers skip kinds that they do not know. */
enum annotation_kind {
	ANNOTATION_ARGUMENT =
		1, /* text, as it is shown: 3, "abc" or O_RDONLY; ? if it is not known */
	ANNOTATION_RESULT, /* likewise */
	ANNOTATION_COLOR, /* text: its name */
	ANNOTATION_CALLERS, /* varints: the sites of enclosing calls, shown or not, outermost first
			     */
};

/* For one event. */
#define MAX_ANNOTATION_BYTES (160 << 10)

struct annotation {
	enum annotation_kind kind;
	struct cursor bytes; /* from a file, so any bytes at all */
};

static inline void annotation_put(byte_buffer *items, enum annotation_kind kind, const void *bytes,
				  size_t size)
{
	vector_push(items, (uint8_t)kind);
	put_counted(items, bytes, size);
}

static inline bool annotation_take(struct cursor *items, struct annotation *annotation)
{
	annotation->kind = take_byte(items);
	annotation->bytes = take_counted(items);
	return !items->overrun;
}
