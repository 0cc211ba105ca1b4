/* Takes chunks from the shared pools, and hands them to the recorder. Safe in hooks. */
#pragma once

#include <ftr/protocol.h>

/*
 * Returns a zeroed chunk with its times set, perhaps smaller than was asked for. Waits as long as
 * the recorder has chunks to give back. Returns FTR_NO_CHUNK if the recorder has none, or is gone.
 */
uint32_t chunk_take(enum ftr_pool_size size);

/* Hands over a stream's first chunk, or a notice, once its description is complete. */
void chunk_publish(uint32_t chunk, enum ftr_chunk_kind kind);

/* Hands over a full chunk, and names the one that follows it. */
void chunk_close(uint32_t chunk, uint32_t next);

/*
 * Maps all of a large chunk's pages now, so that no hook takes a page fault that goes unmeasured.
 */
void chunk_populate(uint32_t chunk);
