/* A summary in which samples have moved self time to code with no hooks, or to source lines. */
#pragma once

#include "analysis/read/lines.h"
#include "analysis/profile/summary.h"

/*
 * Like summary_init, but not by value. The counter gives each row's samples and count, whereas time
 * is always split by time_counter. With lines, which may be NULL, the rows are those.
 */
void sampled_summary_init(struct summary *summary, const struct selection *selection,
			  const struct summary_request *request, uint32_t counter,
			  struct lines *lines);
