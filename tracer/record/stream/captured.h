/* Turning the bytes that the runtime has captured into annotations of events. */
#pragma once

#include "record/stream/stream.h"

/*
 * Takes the captured bytes that begin at the stream's slot, their event, and any such that follow
 * before end. Returns how many slots that was, or 0 if the first make no sense.
 */
uint32_t take_captured(struct stream *stream, uint32_t end);
