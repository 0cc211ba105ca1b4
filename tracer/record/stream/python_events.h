/* Passes the entries and exits of Python's calls to the interleaver, with their annotations. */
#pragma once

#include "record/pipeline/pipeline.h"
#include "record/stream/captured.h"

/* Takes a long run of plain events at the cursor, before the slot end. False if there is none. */
bool take_python_run(struct pipeline *pipeline, struct chunk_cursor *at, uint32_t end);

/* Both return false if the event makes no sense. */
bool take_python_event(struct pipeline *pipeline, struct ftr_event event);

/* The cursor is just past the first of these slots of captured bytes, and moves past their event.
 */
bool take_python_payload(struct pipeline *pipeline, uint32_t slots, struct chunk_cursor *at);
