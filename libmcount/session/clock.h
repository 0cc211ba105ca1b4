/*
 * The clock that the recorder chose, the same in every time namespace. The session must be active.
 */
#pragma once

#include <stdint.h>

uint64_t clock_now(void);

/*
 * Spins until the clock has advanced by that many ticks, and returns the time. A coarse clock would
 * otherwise give several events the same time.
 */
uint64_t clock_after(uint64_t ticks);

/* Finds the vDSO's clock; until then FTR_CLOCK_MONOTONIC costs a system call. Not for hooks. */
void clock_init(void);
