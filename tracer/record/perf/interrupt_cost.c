#include "record/perf/interrupt_cost.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "record/core/timebase.h"
#include "record/perf/rings.h"

#define PERIOD_NS (50 * NS_PER_US)
#define INTERRUPTS 11
/* Two readings of the clock are this far apart only if something came between them. */
#define LEAST_INTERRUPT_NS 400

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
	for (uint64_t last = monotonic_ns(), end = last + (INTERRUPTS + 4) * PERIOD_NS, now;
	     count < INTERRUPTS && last < end; last = now)
		if ((now = monotonic_ns()) - last >= LEAST_INTERRUPT_NS && now - last < PERIOD_NS)
			lengths[count++] = now - last;
	close(fd);
	qsort(lengths, count, sizeof(*lengths), by_length);
	return count ? lengths[count / 2] : 0;
}
