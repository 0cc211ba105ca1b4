/* The address space that the runtime takes, which is mostly never touched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The size of the runtime's own image, plus that of the shared segment if there is one. */
uint64_t footprint_size(void);
bool footprint_holds(uintptr_t address);
