#include "analysis/overhead/overhead.h"

#include <math.h>
#include <sys/param.h>

/* An error is large if it exceeds this share of the program's own time. */
#define LARGE_ERROR 0.1

/* How long the thread's recording was off between two times. Joined gaps count in proportion. */
static uint64_t time_off(const struct trace *trace, uint32_t thread, uint64_t first, uint64_t last)
{
	const char *origin = trace->processes.items[trace->threads.items[thread].process].origin;
	uint64_t off = 0;

	vector_each(gap, &trace->gaps) {
		uint64_t from = MAX(first, gap->start), until = MIN(last, gap->end ?: last);

		if (gap->cause != GAP_OFF || from >= until || strcmp(gap->origin, origin) != 0)
			continue;
		off += gap->joined && gap->end ?
			       (uint64_t)((unsigned __int128)(until - from) * gap->joined_time /
					  (gap->end - gap->start)) :
			       until - from;
	}
	return off;
}

struct overhead overhead_of(const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	double error = calibration_error(trace);
	struct overhead overhead = { .is_known = error > 0 };

	if (!overhead.is_known)
		return overhead;
	vector_each(thread, &selection->threads) {
		const struct thread_events *events = &trace->events.items[*thread];

		if (!events->blocks.count)
			continue;

		uint64_t first = events->blocks.items->summary.first_time * trace->time_unit;
		uint64_t last = vector_last(&events->blocks).summary.last_time * trace->time_unit;
		uint64_t span = MIN(last - MIN(first, last), INT64_MAX - overhead.span);

		span -= MIN(span, time_off(trace, *thread, first, last));
		overhead.span += span;
		overhead.tracer += MIN(trace->threads.items[*thread].tracer_time, span);
	}
	overhead.error = (uint64_t)round(error * (double)overhead.tracer);
	overhead.is_uncertain =
		(double)overhead.error > LARGE_ERROR * (double)(overhead.span - overhead.tracer);
	return overhead;
}
