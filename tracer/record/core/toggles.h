/* When tracing was off: by `ftr control`, by the program itself, or from the start. */
#pragma once

#include <ftr/toggles.h>

#include "base/memory.h"

struct recording;

/* All zero is on, and always has been. */
struct turns {
	VECTOR(uint64_t) times; /* ticks, rising; the first is an off, and they alternate */
	uint32_t taken; /* the shared count, which may have wrapped round */
	size_t heeded; /* how many have been applied to context switches */
	uint64_t last_ns; /* when the last heeded one was, by CLOCK_MONOTONIC */
};

static inline bool turns_are_off(const struct turns *turns)
{
	return ftr_is_off_after(turns->times.count);
}

/* Learns of new turns. Events that were complete before this call follow no other. */
void turns_update(struct recording *recording);

/* How many there were up to the time, in ticks. */
size_t turns_until(const struct turns *turns, uint64_t time);

/* These three are in the trace's nanoseconds. Turns count from 0. */
uint64_t turns_ns(struct recording *recording, size_t turn);
size_t turns_until_ns(struct recording *recording, uint64_t ns);
bool turns_were_off(struct recording *recording, uint64_t ns);

/* False if tracing was that way already. */
bool turns_set(struct recording *recording, bool on);

/* Takes the context switches up to each new turn before the CLOCK_MONOTONIC time. */
void turns_heed(struct recording *recording, uint64_t until);

/* Stops the kernel's context-switch records if tracing has been off for a while, and says so. */
bool turns_rest(struct recording *recording, uint64_t now);
