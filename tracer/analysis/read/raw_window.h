/* A time range is on the selection's clock, and samples are on the recording's own. */
#pragma once

#include "analysis/read/selection.h"

/*
 * Puts the two ends of a range on the recording's clock, for one thread, which it reads as far as
 * the range goes. Within a gap between two events, the tracer's time is taken to be spread evenly.
 */
void find_raw_window(const struct selection *selection, uint32_t thread, uint64_t *from,
		     uint64_t *until);
