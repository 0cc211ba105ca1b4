/* Turning the bytes that the runtime has captured into annotations of events. */
#pragma once

#include "record/stream.h"

/*
 * Takes the captured bytes that begin at the stream's slot, and the event that follows them.
 * Returns how many slots that was, or 0 if they make no sense.
 */
uint32_t take_captured(struct stream *stream, uint32_t tag);
