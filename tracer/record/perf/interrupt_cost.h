/* Measures how long a sample holds up the thread that it interrupts. */
#pragma once

#include <stdint.h>

/*
 * In nanoseconds, or 0 if that cannot be told. It samples the calling thread for about a
 * millisecond.
 */
uint64_t measure_interrupt_cost(void);
