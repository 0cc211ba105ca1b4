/* Reading an event's annotations, whatever bytes they hold. */
#pragma once

#include "trace/annotation.h"
#include "trace/event.h"
#include "trace/trace.h"

/*
 * Takes the next site of an ANNOTATION_CALLERS item, or returns false. The site is always one of
 * the trace's.
 */
static inline bool take_caller(struct cursor *sites, const struct trace *trace, uint32_t *site)
{
	uint64_t number = take_varint(sites), stand_in = trace->sites.count - 1;

	*site = (uint32_t)(number && number < stand_in ? number : stand_in);
	return !sites->overrun;
}
