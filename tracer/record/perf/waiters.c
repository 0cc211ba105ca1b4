#include "record/perf/waiters.h"

#include <assert.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/units.h"
#include "record/perf/switch_rings.h"

/* This many switches between two looks would soon fill a ring if the recorder dozed. */
#define MANY_SWITCHES 256
/* A program that toggles tracing all the time should not miss any context switch. */
#define SUSPEND_AFTER_NS (100 * NS_PER_MS)

struct waiter {
	struct output_thread *thread;
	uint32_t previous; /* the thread that had the tid before, as before an exec; or 0 */
	uint64_t start;
	struct context_switch last;
	bool is_stopped; /* by the recorder */
	bool is_unseen; /* since the kernel's records were suspended */
};

struct waiters {
	struct toggles *toggles;
	uint64_t origin; /* of the trace's times */
	struct switch_rings rings;
	VECTOR(struct waiter *) by_thread; /* NULL once it has ended */
	struct map by_tid; /* the latest thread */
	size_t toggles_applied; /* no wait is written while these leave tracing off */
	uint64_t toggled_at, on_since;
	bool is_suspended; /* the kernel makes no records */
	resume_observer *observer;
	void *context;
};

struct waiters *waiters_create(struct toggles *toggles)
{
	struct waiters *waiters = NEW(struct waiters);

	waiters->toggles = toggles;
	waiters->origin = toggles->timebase->origin;
	return waiters;
}

void waiters_destroy(struct waiters *waiters)
{
	waiters_close(waiters);
	vector_deinit(&waiters->by_thread);
	map_deinit(&waiters->by_tid);
	free(waiters);
}

bool waiters_open(struct waiters *waiters, pid_t pid, bool is_running, char **remark)
{
	return switch_rings_open(&waiters->rings, pid, is_running, remark);
}

bool waiters_are_open(const struct waiters *waiters)
{
	return waiters->rings.kernel.all.count;
}

uint64_t waiters_close(struct waiters *waiters)
{
	for (uint32_t thread = 0; thread < waiters->by_thread.count; thread++)
		waiters_remove(waiters, thread);
	return switch_rings_close(&waiters->rings);
}

static struct waiter *waiter_of(const struct waiters *waiters, uint32_t thread)
{
	return thread < waiters->by_thread.count ? waiters->by_thread.items[thread] : NULL;
}

void waiters_add(struct waiters *waiters, struct output_thread *thread)
{
	if (!waiters_are_open(waiters))
		return;
	struct waiter *waiter = NEW(struct waiter);

	assert(!waiter_of(waiters, thread->number));
	*waiter = (struct waiter){ .thread = thread,
				   .previous = map_get(&waiters->by_tid, thread->record.tid),
				   .start = waiters->origin + thread->record.start };
	vector_set(&waiters->by_thread, thread->number, waiter);
	map_put(&waiters->by_tid, thread->record.tid, thread->number);
}

/* Across lost records, the thread may have run in between. */
static bool find_wait(const struct waiters *waiters, const struct waiter *waiter, uint64_t time,
		      struct wait *wait)
{
	const struct context_switch *out = &waiter->last;
	uint64_t start = MAX(out->time, waiters->on_since);

	*wait = (struct wait){ start - waiters->origin, time - waiters->origin,
			       out->kind == SWITCH_BLOCKED ? PAUSE_BLOCKED : PAUSE_PREEMPTED };
	return out->kind != SWITCH_IN && !waiter->is_stopped &&
	       !ftr_is_off_after(waiters->toggles_applied) && start < time &&
	       !switch_rings_may_lack(&waiters->rings, out->time, time);
}

static void end_wait(struct waiters *waiters, struct waiter *waiter, uint64_t time)
{
	struct wait wait;

	if (find_wait(waiters, waiter, time, &wait))
		waiter->thread->ops->write_wait(waiter->thread, wait);
}

struct wait waiters_ongoing(const struct waiters *waiters, uint32_t thread, uint64_t now)
{
	const struct waiter *waiter = waiter_of(waiters, thread);
	struct wait wait;

	return waiter && find_wait(waiters, waiter, now, &wait) ? wait : (struct wait){ 0 };
}

void waiters_remove(struct waiters *waiters, uint32_t thread)
{
	struct waiter *waiter = waiter_of(waiters, thread);

	if (!waiter)
		return;
	end_wait(waiters, waiter, monotonic_ns());
	free(waiter);
	waiters->by_thread.items[thread] = NULL;
}

static void take_switches(struct waiters *waiters, uint64_t until)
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
		if (change->kind == SWITCH_IN && waiters->observer)
			waiters->observer(waiters->context, (pid_t)change->tid, change->time);
		waiter->is_stopped &= change->kind != SWITCH_IN;
		waiter->last = *change;
	}
}

uint64_t waiters_take_stop(struct waiters *waiters, uint32_t thread)
{
	struct waiter *waiter = waiter_of(waiters, thread);

	if (!waiter)
		return 0;
	waiter->is_stopped = true;
	return waiter->last.kind == SWITCH_IN ? 0 : waiter->last.time;
}

void waiters_observe(struct waiters *waiters, resume_observer *observer, void *context)
{
	waiters->observer = observer;
	waiters->context = context;
}

static void set_suspended(struct waiters *waiters, bool suspends)
{
	if (waiters->is_suspended == suspends)
		return;
	waiters->is_suspended = suspends;
	vector_each(event, &waiters->rings.kernel.events)
		ioctl(*event, suspends ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

/* The switches have been taken up to the time of the next toggle. */
static void apply_toggle(struct waiters *waiters, uint64_t time)
{
	const bool on = ftr_is_off_after(waiters->toggles_applied);

	vector_each(entry, &waiters->by_thread) {
		if (*entry && !on) {
			end_wait(waiters, *entry, time);
		} else if (*entry && waiters->is_suspended) {
			(*entry)->last.kind = SWITCH_IN;
			(*entry)->is_unseen = true;
		}
	}
	waiters->toggles_applied++;
	waiters->toggled_at = time;
	if (on) {
		waiters->on_since = waiters->is_suspended ? monotonic_ns() : time;
		set_suspended(waiters, false);
	}
}

bool waiters_drain(struct waiters *waiters, uint64_t until)
{
	toggles_update(waiters->toggles);
	while (waiters->toggles_applied < waiters->toggles->times.count) {
		const uint64_t time =
			waiters->origin + toggles_ns(waiters->toggles, waiters->toggles_applied);

		if (time > until)
			break;
		take_switches(waiters, time);
		apply_toggle(waiters, time);
	}
	take_switches(waiters, until);
	return waiters->rings.taken.count >= MANY_SWITCHES;
}

bool waiters_suspend(struct waiters *waiters, uint64_t now)
{
	if (!toggles_are_off(waiters->toggles) ||
	    waiters->toggles_applied < waiters->toggles->times.count ||
	    now < waiters->toggled_at + SUSPEND_AFTER_NS)
		return false;
	set_suspended(waiters, true);
	return true;
}
