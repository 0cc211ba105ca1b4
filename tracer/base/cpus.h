/* How many CPUs this process may use. */
#pragma once

#include <stddef.h>

/* At least 1. It respects the calling thread's affinity mask, as taskset and cpusets set it. */
size_t usable_cpus(void);
