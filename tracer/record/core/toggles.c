#include "record/core/toggles.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/order.h"
#include "base/workers.h"

void toggles_update(struct toggles *toggles)
{
	const struct ftr_shared *shared = toggles->segment->shared;

	if (likely(__atomic_load_n(&shared->toggles, __ATOMIC_ACQUIRE) == toggles->taken))
		return;
	workers_exclude();

	const uint32_t last = __atomic_load_n(&shared->toggles, __ATOMIC_ACQUIRE);

	if (!segment_is_intact(toggles->segment))
		return;
	/* The ring has lost the older ones. An even number is skipped, which keeps the state. */
	if (last - toggles->taken > FTR_LENGTH(toggle_times))
		toggles->taken += (last - toggles->taken - FTR_LENGTH(toggle_times) + 1) & ~1U;

	const uint64_t now = timebase_now(toggles->timebase);

	for (; toggles->taken != last; toggles->taken++) {
		uint64_t time = MIN(FTR_ENTRY(shared, toggle_times, toggles->taken), now);

		if (toggles->times.count)
			time = MAX(time, vector_last(&toggles->times));
		vector_push(&toggles->times, time);
	}
}

size_t toggles_until(struct toggles *toggles, uint64_t ticks)
{
	toggles_update(toggles);
	return vector_count_leading(time, &toggles->times, *time <= ticks);
}

uint64_t toggles_ns(const struct toggles *toggles, size_t index)
{
	assert(index < toggles->times.count);
	return timebase_ns(toggles->timebase, toggles->times.items[index]);
}

size_t toggles_until_ns(struct toggles *toggles, uint64_t ns)
{
	toggles_update(toggles);
	size_t count = toggles->times.count;

	/* Samples and snapshots are taken within milliseconds, so few toggles are later. */
	while (count && toggles_ns(toggles, count - 1) > ns)
		count--;
	return count;
}

bool toggles_set(struct toggles *toggles, bool on)
{
	bool changed =
		ftr_set_tracing(toggles->segment->shared, on, timebase_now(toggles->timebase));

	toggles_update(toggles);
	return changed;
}
