#include "record/core/toggles.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/order.h"
#include "base/units.h"
#include "record/recording.h"

/* A program that turns tracing on and off all the time should not miss any context switch. */
#define REST_AFTER_NS (100 * NS_PER_MS)

void turns_update(struct recording *recording)
{
	const struct ftr_shared *shared = recording->segment.shared;
	struct turns *turns = &recording->turns;
	uint32_t last = __atomic_load_n(&shared->toggles, __ATOMIC_ACQUIRE);

	if (likely(last == turns->taken) || !segment_is_intact(&recording->segment))
		return;
	/* The ring has lost the older ones. An even number is skipped, which keeps the state. */
	if (last - turns->taken > FTR_LENGTH(toggle_times))
		turns->taken += (last - turns->taken - FTR_LENGTH(toggle_times) + 1) & ~1U;

	const uint64_t now = timebase_now(&recording->timebase);

	for (; turns->taken != last; turns->taken++) {
		uint64_t time = MIN(FTR_ENTRY(shared, toggle_times, turns->taken), now);

		if (turns->times.count)
			time = MAX(time, vector_last(&turns->times));
		vector_push(&turns->times, time);
	}
}

size_t turns_until(const struct turns *turns, uint64_t time)
{
	return vector_count_leading(turn, &turns->times, *turn <= time);
}

uint64_t turns_ns(struct recording *recording, size_t turn)
{
	return timebase_ns(&recording->timebase, recording->turns.times.items[turn]);
}

size_t turns_until_ns(struct recording *recording, uint64_t ns)
{
	turns_update(recording);

	size_t count = recording->turns.times.count;

	/* Samples and snapshots are taken within milliseconds, so few turns are later. */
	while (count && turns_ns(recording, count - 1) > ns)
		count--;
	return count;
}

bool turns_were_off(struct recording *recording, uint64_t ns)
{
	return ftr_is_off_after(turns_until_ns(recording, ns));
}

bool turns_set(struct recording *recording, bool on)
{
	bool changed =
		ftr_set_tracing(recording->segment.shared, on, timebase_now(&recording->timebase));

	turns_update(recording);
	return changed;
}

void turns_heed(struct recording *recording, uint64_t until)
{
	struct turns *turns = &recording->turns;

	turns_update(recording);
	while (turns->heeded < turns->times.count) {
		uint64_t time = recording->timebase.origin + turns_ns(recording, turns->heeded);

		if (time > until)
			return;
		turns->last_ns = time;
		waiters_drain(&recording->waiters, time);
		waiters_turn(&recording->waiters, !ftr_is_off_after(++turns->heeded), time);
	}
}

bool turns_rest(struct recording *recording, uint64_t now)
{
	const struct turns *turns = &recording->turns;

	/* Stops for system calls are timed by context switches. */
	if (!turns_are_off(turns) || turns->heeded < turns->times.count ||
	    now < turns->last_ns + REST_AFTER_NS || recording->tracees.living)
		return false;
	waiters_rest(&recording->waiters);
	return true;
}
