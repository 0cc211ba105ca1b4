/* The CPU's counter, which is FTR_CLOCK_COUNTER for both the runtime and the recorder. */
#pragma once

#include <stdint.h>

/* The kernel's name for it among its clock sources. */
#define FTR_COUNTER_CLOCKSOURCE "tsc"

static inline uint64_t ftr_counter_read(void)
{
	return __builtin_ia32_rdtsc();
}
