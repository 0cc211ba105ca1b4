/* Compresses the columns of event blocks. Each compressor is for one thread at a time. */
#pragma once

#include "base/bytes.h"

/* An event block's parts, before compression. */
struct event_columns {
	byte_buffer opening;
	VECTOR(uint16_t) tokens;
	byte_buffer deltas; /* one for each token */
	byte_buffer extra;
};

void event_columns_deinit(struct event_columns *columns);

struct compressor;

struct compressor *compressor_create(void);
void compressor_destroy(struct compressor *compressor);

/*
 * Returns a block's body, which lasts until the next call. Deltas and extra bytes are noise as a
 * rule, in which looking for repeats is slow and gains nothing.
 */
const byte_buffer *compress_events(struct compressor *compressor,
				   const struct event_columns *columns, bool is_noisy);
