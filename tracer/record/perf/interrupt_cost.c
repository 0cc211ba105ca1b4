#include "record/perf/interrupt_cost.h"

#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "record/core/timebase.h"
#include "record/perf/rings.h"

#define PERIOD_NS (80 * NS_PER_US)
#define INTERRUPTS 9
/* Two readings of the clock are this far apart only if something came between them. */
#define LEAST_INTERRUPT_NS 300
/* A longer stop was a preemption, or the hypervisor's. */
#define LONGEST_INTERRUPT_NS (PERIOD_NS / 2)
#define MAX_PERIODS 100

/* The longest stop in the next period, which is that period's interrupt unless more came. */
static uint64_t watch_period(void)
{
	uint64_t last = monotonic_ns(), longest = 0;

	for (uint64_t end = last + PERIOD_NS, now; last < end; last = now) {
		now = monotonic_ns();
		longest = MAX(longest, now - last);
	}
	return longest;
}

static int by_length(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

uint64_t measure_interrupt_cost(void)
{
	struct perf_event_attr attributes =
		rings_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, false);
	uint64_t lengths[INTERRUPTS];
	size_t count = 0;

	attributes.sample_period = PERIOD_NS;
	attributes.inherit = attributes.read_format = 0;

	const int fd =
		(int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return 0;
	for (int period = 0; period < MAX_PERIODS && count < INTERRUPTS; period++) {
		lengths[count] = watch_period();
		count += lengths[count] >= LEAST_INTERRUPT_NS &&
			 lengths[count] <= LONGEST_INTERRUPT_NS;
	}
	close(fd);
	qsort(lengths, count, sizeof(*lengths), by_length);
	/* Other interrupts, and the first ones with cold caches, can only be longer. */
	return count ? lengths[count / 3] : 0;
}
