/* The clock that the recorder chose. The session must be active. */
#pragma once

#include <stdint.h>

uint64_t clock_now(void);

/* Finds the vDSO's clock; until then FTR_CLOCK_MONOTONIC costs a system call. Not for hooks. */
void clock_init(void);
