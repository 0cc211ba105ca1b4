#include "record/perf/waiters.h"

#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/units.h"

/* This many switches between two looks would soon fill a ring if the recorder dozed. */
#define MANY_SWITCHES 256

/* Times are CLOCK_MONOTONIC. */
struct waiter {
	uint32_t thread;
	uint32_t previous; /* the thread that had the tid before, as before an exec; or 0 */
	uint64_t start;
	struct context_switch last;
	bool is_stopped;
	bool is_unseen; /* since the kernel's records were stopped */
	struct sideband_encoder encoder;
};

void waiters_deinit(struct waiters *waiters)
{
	switch_rings_close(&waiters->rings);
	vector_deinit(&waiters->by_thread);
	map_deinit(&waiters->by_tid);
}

static struct waiter *waiter_of(const struct waiters *waiters, uint32_t thread)
{
	return thread < waiters->by_thread.count ? waiters->by_thread.items[thread] : NULL;
}

void waiters_add(struct waiters *waiters, uint32_t thread, const struct trace_thread *record)
{
	if (!waiters_are_watched(waiters))
		return;

	struct waiter *waiter = NEW(struct waiter);

	*waiter = (struct waiter){ .thread = thread,
				   .previous = map_get(&waiters->by_tid, record->tid),
				   .start = waiters->origin + record->start };
	vector_grow(&waiters->by_thread, (size_t)thread + 1);
	waiters->by_thread.items[thread] = waiter;
	map_put(&waiters->by_tid, record->tid, thread);
}

/* Across lost records, the thread may have run in between. */
static bool find_wait(const struct waiters *waiters, const struct waiter *waiter, uint64_t time,
		      struct wait *wait)
{
	const struct context_switch *out = &waiter->last;
	uint64_t start = MAX(out->time, waiters->on_since);

	*wait = (struct wait){ start - waiters->origin, time - waiters->origin,
			       out->kind == SWITCH_BLOCKED ? PAUSE_BLOCKED : PAUSE_PREEMPTED };
	return out->kind != SWITCH_IN && !waiter->is_stopped && !waiters->is_off && start < time &&
	       !switch_rings_may_lack(&waiters->rings, out->time, time);
}

static void end_wait(struct waiters *waiters, struct waiter *waiter, uint64_t time)
{
	struct wait wait;

	if (!find_wait(waiters, waiter, time, &wait))
		return;
	if (waiters->divert)
		waiters->divert(waiters->divert_context, waiter->thread, wait);
	else
		wait_put(&waiter->encoder, wait);
	if (sideband_encoder_is_full(&waiter->encoder))
		waiters_flush(waiters, waiter->thread);
}

bool waiters_ongoing(const struct waiters *waiters, uint32_t thread, uint64_t until,
		     struct wait *wait)
{
	const struct waiter *waiter = waiter_of(waiters, thread);

	return waiter && find_wait(waiters, waiter, waiters->origin + until, wait);
}

void waiters_remove(struct waiters *waiters, uint32_t thread)
{
	struct waiter *waiter = waiter_of(waiters, thread);

	if (!waiter)
		return;
	end_wait(waiters, waiter, monotonic_ns());
	waiters_flush(waiters, thread);
	sideband_encoder_deinit(&waiter->encoder);
	free(waiter);
	waiters->by_thread.items[thread] = NULL;
}

bool waiters_drain(struct waiters *waiters, uint64_t until)
{
	switch_rings_take(&waiters->rings, until);
	vector_each(change, &waiters->rings.taken) {
		struct waiter *waiter = waiter_of(waiters, map_get(&waiters->by_tid, change->tid));

		while (waiter && waiter->start > change->time)
			waiter = waiter_of(waiters, waiter->previous);
		if (!waiter)
			continue;
		if (waiter->is_unseen)
			waiter->last = (struct context_switch){ waiters->on_since, change->tid,
								SWITCH_BLOCKED };
		waiter->is_unseen = false;
		if (change->kind == SWITCH_IN)
			end_wait(waiters, waiter, change->time);
		if (change->kind == SWITCH_IN && waiter->is_stopped)
			waiters->runs(waiters->context, (pid_t)change->tid, change->time);
		waiter->is_stopped &= change->kind != SWITCH_IN;
		waiter->last = *change;
	}
	return waiters->rings.taken.count >= MANY_SWITCHES;
}

uint64_t waiters_take_stop(struct waiters *waiters, uint32_t thread)
{
	struct waiter *waiter = waiter_of(waiters, thread);

	if (!waiter)
		return 0;
	waiter->is_stopped = true;
	return waiter->last.kind == SWITCH_IN ? 0 : waiter->last.time;
}

static void ask_kernel(struct waiters *waiters, bool rests)
{
	if (waiters->is_resting == rests)
		return;
	waiters->is_resting = rests;
	vector_each(event, &waiters->rings.kernel.events)
		ioctl(*event, rests ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

void waiters_turn(struct waiters *waiters, bool on, uint64_t time)
{
	if (on && waiters->is_resting)
		time = monotonic_ns();
	vector_each(entry, &waiters->by_thread) {
		if (*entry && !on) {
			end_wait(waiters, *entry, time);
		} else if (*entry && waiters->is_resting) {
			(*entry)->last.kind = SWITCH_IN;
			(*entry)->is_unseen = true;
		}
	}
	waiters->is_off = !on;
	if (on) {
		waiters->on_since = time;
		ask_kernel(waiters, false);
	}
}

void waiters_rest(struct waiters *waiters)
{
	ask_kernel(waiters, true);
}

void waiters_flush(struct waiters *waiters, uint32_t thread)
{
	struct waiter *waiter = waiter_of(waiters, thread);

	if (waiter)
		sideband_encoder_flush(&waiter->encoder, waiters->writer, BLOCK_WAITS, thread);
}
