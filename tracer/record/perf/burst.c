#include "record/perf/burst.h"

#include <math.h>

#include "base/units.h"

#define ENOUGH_OWN_SAMPLES 3000
#define ENOUGH_SAMPLES 30000
/* Once the samples have cost so much, it is enough if the functions' times err by this part. */
#define NEGLIGIBLE_COST_NS (20 * NS_PER_MS)
#define TOLERABLE_ERROR 0.15
/*
 * The hooks' share is judged by so many samples, which is 2 ms at the high rate and 8 at the low.
 */
#define FAST_WINDOW 40
#define SLOW_WINDOW 8
/* One in so many must be the tracer's: for the high rate to go on, and for it to begin again. */
#define SAMPLES_PER_HOOK_TO_STAY 8
#define SAMPLES_PER_HOOK_TO_START 3

void burst_deinit(struct burst *burst)
{
	vector_deinit(&burst->by_function);
}

static void count_own(struct burst *burst, uint32_t function)
{
	vector_grow(&burst->by_function, (size_t)function + 1);

	const double count = ++burst->by_function.items[function];

	burst->own_samples++;
	burst->deviations += sqrt(count) - sqrt(count - 1);
}

static bool is_spent(const struct burst *burst)
{
	return burst->own_samples >= ENOUGH_OWN_SAMPLES || burst->samples >= ENOUGH_SAMPLES;
}

/* A count of n samples is good to about the square root of n. */
static bool is_precise(const struct burst *burst)
{
	return burst->samples * burst->interrupt_ns >= NEGLIGIBLE_COST_NS &&
	       burst->deviations < TOLERABLE_ERROR * (double)burst->own_samples;
}

bool burst_take(struct burst *burst, uint64_t time, bool is_tracers, uint32_t function)
{
	const bool was_off = burst->is_off;

	burst->samples++;
	if (!is_tracers && !is_spent(burst))
		count_own(burst, function);
	if (time < burst->changed_at)
		return false;
	burst->recent_hooks += is_tracers;
	if (++burst->recent < (was_off ? SLOW_WINDOW : FAST_WINDOW))
		return false;

	const uint32_t needed = was_off ? SAMPLES_PER_HOOK_TO_START : SAMPLES_PER_HOOK_TO_STAY;

	burst->is_off = is_spent(burst) || is_precise(burst) ||
			(!burst->is_always_wanted && burst->recent_hooks * needed < burst->recent);
	burst->recent = burst->recent_hooks = 0;
	return burst->is_off != was_off;
}
