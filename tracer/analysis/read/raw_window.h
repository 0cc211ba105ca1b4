/* Converts a time range from the selection's clock to the recorded clock, which samples are on. */
#pragma once

#include "analysis/read/selection.h"

/*
 * Converts the two ends of a range for one thread, which it reads as far as the range goes. Between
 * two events, the tracer's time is taken to be spread evenly.
 */
void find_raw_window(const struct selection *selection, uint32_t thread, uint64_t *from,
		     uint64_t *until);
