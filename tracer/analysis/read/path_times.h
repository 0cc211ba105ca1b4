/* Does for an aggregate's paths what the retimer does for events. */
#pragma once

#include <sys/param.h>

#include "analysis/events/retime.h"

/* One path's self time on a chosen clock, in nanoseconds. An untimed path's is its host's. */
struct path_time {
	uint32_t host; /* the path itself, unless it is untimed */
	uint64_t running; /* on the CPU */
	uint64_t hooks; /* has been taken out of that */
	uint64_t waited[WAIT_KINDS];
};

/* By path. The caller frees them. */
struct path_time *find_path_times(struct trace *trace, uint32_t thread,
				  const struct clock_choice *clock);

/* The part of the running time that may be the tracer's doing; see estimates.h. */
static inline uint64_t path_doubt(const struct path_time *time)
{
	return MIN(time->running, doubt_of_hooks(time->hooks));
}
