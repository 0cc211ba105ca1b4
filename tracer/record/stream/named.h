/* The recorder's side of <ftr/synthetic.h>. */
#pragma once

#include "record/stream/stream.h"

/* Takes an event with FTR_TAG_SYNTHETIC_ENTER or FTR_TAG_SYNTHETIC_LEAVE. */
void named_take(struct stream *stream, struct ftr_event event);

/* Counts an entry that was completed too late to take its place in the order. */
void named_take_late(struct stream *stream, uint32_t index);

/* Gives each different text once. */
void named_warn(struct recording *recording, const char *text);
