/* A stream's repaired events, on their way through the filter to the encoder or the aggregate. */
#pragma once

#include "trace/event.h"

/* The sink of a stream's shadow; the argument is the stream. It takes a batch at a time. */
void stream_write_events(void *argument, struct event *events, size_t count);
