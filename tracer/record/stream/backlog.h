/*
 * Drains the closed chunks of the streams that have some, on as many workers as they need. A stream
 * is one worker's at a time, and may be another's in the next phase.
 */
#pragma once

#include "record/stream/streams.h"

struct backlog_progress {
	bool has_drained;
	bool has_stalled; /* some stream waits at a hole */
};

/* Takes some chunks of each stream, in one parallel phase. */
struct backlog_progress backlog_drain(struct streams *streams);
