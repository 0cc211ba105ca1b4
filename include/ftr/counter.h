/* The CPU's counter, which is FTR_CLOCK_COUNTER for both the runtime and the recorder. */
#pragma once

#include <stdint.h>

/*
 * FTR_COUNTER_CLOCKSOURCE is the counter's name among the kernel's clock sources. Arm64 requires
 * one steady counter for all CPUs, so there the kernel is not asked. It may tick as slowly as 19
 * MHz.
 */
#if defined(__x86_64__)
#define FTR_COUNTER_CLOCKSOURCE "tsc"
#define FTR_COUNTER_IS_ALWAYS_STEADY 0

static inline uint64_t ftr_counter_read(void)
{
	return __builtin_ia32_rdtsc();
}

static inline void ftr_counter_fence(void)
{
	__asm__ volatile("lfence" : : : "memory");
}
#elif defined(__aarch64__)
#define FTR_COUNTER_CLOCKSOURCE "arch_sys_counter"
#define FTR_COUNTER_IS_ALWAYS_STEADY 1

static inline uint64_t ftr_counter_read(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

static inline void ftr_counter_fence(void)
{
	__asm__ volatile("dsb ld; isb" : : : "memory");
}
#endif
