/* Follows a stream's chain of chunks, round any holes, and hands the events to repair. */
#pragma once

#include "record/stream/stream.h"

/* Makes it the stream's current chunk, and notes how long the thread waited for it. */
void stream_move_to_chunk(struct stream *stream, uint32_t chunk);

/* Takes all that is left. The chunks are recycled only if the thread is gone. */
void stream_take_last_events(struct stream *stream);
