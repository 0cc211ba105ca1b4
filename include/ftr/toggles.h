/*
 * A toggle turns tracing on or off. The recorder or any thread may make one, without a lock.
 * Toggles alternate, and the first turns tracing off, so their count is the state. A toggle's time
 * is stored before the toggle is counted, so whoever sees the count can read the time.
 */
#pragma once

#include <stdbool.h>

#include <ftr/plan.h>
#include <ftr/protocol.h>

/* A trigger is dated this many ticks before a toggle, so that rounding cannot swap the two. */
#define FTR_TRIGGER_LEAD 64

static inline bool ftr_is_off_after(uint64_t toggles)
{
	return toggles % 2;
}

/* Returns false if tracing was in that state already. */
static inline bool ftr_toggle(struct ftr_shared *segment, bool on, uint64_t now)
{
	uint32_t toggles = __atomic_load_n(&segment->toggles, __ATOMIC_ACQUIRE);

	if (ftr_is_off_after(toggles) != on)
		return false;

	uint64_t *time = &FTR_ENTRY(segment, toggle_times, toggles);
	uint64_t old = __atomic_load_n(time, __ATOMIC_RELAXED);
	uint64_t last =
		__atomic_load_n(&FTR_ENTRY(segment, toggle_times, toggles - 1), __ATOMIC_RELAXED);

	/*
	 * Times rise, so a time that is later than the last toggle's is another thread's for this
	 * toggle.
	 */
	if (old <= last)
		__atomic_compare_exchange_n(time, &old, now > last ? now : last + 1, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	return __atomic_compare_exchange_n(&segment->toggles, &toggles, toggles + 1, false,
					   __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

/*
 * Tells the recorder that a trigger has fired. Stream 0 stands for a toggle that overrules the
 * triggers.
 */
static inline void ftr_announce_trigger(struct ftr_shared *segment, uint64_t now,
					uint32_t stream_and_flag)
{
	uint32_t number = __atomic_add_fetch(&segment->last_trigger, 1, __ATOMIC_RELAXED);
	struct ftr_trigger *entry = &FTR_ENTRY(segment, triggers, number);

	entry->time = now;
	entry->stream_and_flag = stream_and_flag;
	__atomic_store_n(&entry->number, number, __ATOMIC_RELEASE);
}

/*
 * Like ftr_toggle, but turning tracing on also undoes a trace_off trigger. Returns false if nothing
 * changed.
 */
static inline bool ftr_set_tracing(struct ftr_shared *segment, bool on, uint64_t now)
{
	bool overrules = on && __atomic_load_n(&segment->triggered_off, __ATOMIC_RELAXED) &&
			 __atomic_exchange_n(&segment->triggered_off, 0, __ATOMIC_RELAXED);

	if (__atomic_load_n(&segment->finished, __ATOMIC_RELAXED))
		return false;
	/*
	 * A trigger acts only on later times, and the calls that the toggle resumes must be shown.
	 */
	if (overrules)
		ftr_announce_trigger(segment, now - FTR_TRIGGER_LEAD, FTR_ACTION_ON);
	return ftr_toggle(segment, on, now) || overrules;
}
