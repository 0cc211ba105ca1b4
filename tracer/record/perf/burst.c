#include "record/perf/burst.h"

#define ENOUGH_OWN_SAMPLES 3000
#define ENOUGH_SAMPLES 30000
/*
 * The hooks' share is judged by so many samples, which is 2 ms at the high rate and 8 at the low.
 */
#define FAST_WINDOW 40
#define SLOW_WINDOW 8
/* One in so many must be the tracer's: for the high rate to go on, and for it to begin again. */
#define SAMPLES_PER_HOOK_TO_STAY 8
#define SAMPLES_PER_HOOK_TO_START 3

bool burst_take(struct burst *burst, uint64_t time, bool is_tracers, bool is_always_wanted)
{
	const bool was_off = burst->is_off;

	burst->samples++;
	burst->own_samples += !is_tracers;
	if (time < burst->changed_at)
		return false;
	burst->recent_hooks += is_tracers;
	if (++burst->recent < (was_off ? SLOW_WINDOW : FAST_WINDOW))
		return false;

	const uint32_t needed = was_off ? SAMPLES_PER_HOOK_TO_START : SAMPLES_PER_HOOK_TO_STAY;

	burst->is_off = burst->own_samples >= ENOUGH_OWN_SAMPLES ||
			burst->samples >= ENOUGH_SAMPLES ||
			(!is_always_wanted && burst->recent_hooks * needed < burst->recent);
	burst->recent = burst->recent_hooks = 0;
	return burst->is_off != was_off;
}
