#include "base/cpus.h"

#include <sched.h>

/* The kernel refuses a mask that is smaller than its own, which has at most 8,192 CPUs. */
#define MAX_CPUS 8192

size_t usable_cpus(void)
{
	cpu_set_t masks[MAX_CPUS / CPU_SETSIZE];

	return sched_getaffinity(0, sizeof(masks), masks) ?
		       1 :
		       (size_t)CPU_COUNT_S(sizeof(masks), masks);
}
