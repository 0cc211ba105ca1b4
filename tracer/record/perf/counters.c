#include "record/perf/counters.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "base/proc.h"
#include "symbols/program/stack_walk.h"

#define MAX_PARANOID 2
#define MAX_PARANOID_FOR_KERNEL 1
#define STEADY_HZ 1000
#define BURST_HZ 19000
#define PAGE_FAULTS (&counter_kinds[1])

const struct counter_kind counter_kinds[] = {
	{ "cpu-clock", PERF_COUNT_SW_CPU_CLOCK, .type = PERF_TYPE_SOFTWARE, .is_time = true },
	{ "page-faults", PERF_COUNT_SW_PAGE_FAULTS, .type = PERF_TYPE_SOFTWARE, .is_rare = true },
	{ "major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ, .type = PERF_TYPE_SOFTWARE,
	  .is_rare = true },
	{ "cycles", PERF_COUNT_HW_CPU_CYCLES, .type = PERF_TYPE_HARDWARE },
	{ "instructions", PERF_COUNT_HW_INSTRUCTIONS, .type = PERF_TYPE_HARDWARE },
	{ "cache-references", PERF_COUNT_HW_CACHE_REFERENCES, .type = PERF_TYPE_HARDWARE },
	{ "cache-misses", PERF_COUNT_HW_CACHE_MISSES, .type = PERF_TYPE_HARDWARE },
	{ "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, .type = PERF_TYPE_HARDWARE },
	{ "branch-misses", PERF_COUNT_HW_BRANCH_MISSES, .type = PERF_TYPE_HARDWARE },
	{ 0 },
};

static long max_hz(void)
{
	return proc_kernel_setting("perf_event_max_sample_rate", MAX_HZ);
}

void counters_add(struct counters *counters, const struct counter_kind *kind, uint32_t hz)
{
	assert(counters->count < MAX_COUNTERS);
	if (!hz && !kind->is_rare)
		hz = (uint32_t)MIN(DEFAULT_HZ, max_hz());
	/* Without a rate, nothing would bound the cost of stacks. */
	counters->items[counters->count] =
		(struct counter){ kind, hz, .has_kernel = rings_may_see_kernel(),
				  .has_stacks = CAN_WALK_STACKS && hz && !counters->count };
	counters->count++;
}

void counters_add_faults(struct counters *counters)
{
	if (!counters->count || counters->items->kind != PAGE_FAULTS || counters->items->hz)
		counters_add(counters, PAGE_FAULTS, 0);
	counters->items[counters->count - 1].is_faults = true;
}

void counters_add_default(struct counters *counters)
{
	static const struct counter_kind nothing = { "dummy", PERF_COUNT_SW_DUMMY,
						     .type = PERF_TYPE_SOFTWARE };

	if (counters->count && counters->items->kind->is_time)
		return;

	/* At the kernel's very limit it would throttle, and leave holes. */
	const uint32_t most = (uint32_t)MAX(max_hz() / 2, 1);
	const bool has_kernel = rings_may_see_kernel();

	assert(counters->count + 2 <= MAX_COUNTERS);
	if (!counters->count)
		counters->items[counters->count++] =
			(struct counter){ &nothing, .role = ROLE_BOOKKEEPING };
	counters->items[counters->count++] = (struct counter){ counter_kinds, MIN(STEADY_HZ, most),
							       has_kernel, .role = ROLE_STEADY };
	counters->items[counters->count++] = (struct counter){ counter_kinds, MIN(BURST_HZ, most),
							       has_kernel, .role = ROLE_BURST };
}

void counters_explain_limits(const struct counters *counters)
{
	if (counters->count && !counters->items->has_kernel)
		log_message(
			"%s: that needs CAP_PERFMON, or kernel.perf_event_paranoid at %d or less (it is %ld)",
			counters->items->kind->is_rare ?
				"faults taken inside the kernel were not counted" :
				"the kernel was not sampled",
			MAX_PARANOID_FOR_KERNEL,
			proc_kernel_setting("perf_event_paranoid", MAX_PARANOID));
}

struct perf_event_attr counter_attributes(const struct counter *counter, bool at_exec)
{
	struct perf_event_attr attributes =
		rings_attributes(counter->kind->type, counter->kind->config, at_exec);

	attributes.exclude_kernel = !counter->has_kernel;
	attributes.freq = counter->hz != 0;
	attributes.sample_period = counter->hz ?: 1; /* which is sample_freq too */
	return attributes;
}

static void explain_denial(int error, pid_t pid)
{
	long paranoid = proc_kernel_setting("perf_event_paranoid", MAX_PARANOID);

	if (paranoid > MAX_PARANOID && geteuid())
		log_message(
			"cannot sample: kernel.perf_event_paranoid is %ld, and must be %d or less",
			paranoid, MAX_PARANOID);
	else if (pid && !proc_may_inspect(pid))
		log_message(
			"cannot sample process %d: that needs ptrace permission, so it must be your own and not setuid or undumpable, or you need CAP_SYS_PTRACE",
			pid);
	else
		log_message(
			"cannot sample: the kernel refused perf_event_open: %s (kernel.perf_event_paranoid is %ld; a container or a security policy must allow the call)",
			strerror(error), paranoid);
}

void counter_explain_refusal(const struct counter *counter, int error, pid_t pid)
{
	const char *name = counter->kind->name;

	if (error == EACCES || error == EPERM)
		explain_denial(error, pid);
	else if (error == EINVAL && counter->hz > max_hz())
		log_message("cannot sample at %u Hz: kernel.perf_event_max_sample_rate is %ld",
			    counter->hz, max_hz());
	else if (counter->kind->type == PERF_TYPE_HARDWARE &&
		 (error == ENOENT || error == EOPNOTSUPP || error == ENODEV))
		log_message(
			"cannot sample %s: this machine has no hardware counter for it, as is usual in a virtual machine; %s needs none",
			name, counter_kinds->name);
	else if (error == EMFILE)
		log_message(
			"cannot sample: it takes a descriptor for each thread on each CPU, and 'ulimit -Hn' allows too few");
	else if (error == ENOSYS)
		log_message(
			"cannot sample: there is no perf_event_open here (the kernel needs CONFIG_PERF_EVENTS, and a container must allow the call)");
	else
		log_message("cannot sample %s: the kernel refused perf_event_open: %s", name,
			    strerror(error));
}
