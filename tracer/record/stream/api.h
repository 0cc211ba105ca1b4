/* The recorder's side of <ftr.h>: regions and marks. */
#pragma once

#include "record/stream/stream.h"

static inline bool api_is_region(uint32_t tag)
{
	return tag - FTR_TAG_REGION < 2 * FTR_MAX_SITES;
}

/* Takes the event just before the stream's slot. False if it is no region's or mark's. */
bool api_take(struct stream *stream, struct ftr_event event);

/* Tells the runtime which triggers the region with this shared site has. */
void api_answer_region(struct recording *recording, uint32_t index);
